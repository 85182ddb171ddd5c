	.data
	.ascii "plain", "and a second"
	.asciz "ends", "each"
	.string ""
	.ascii "\b\f\n\r\t\\\""
	.ascii "\0\7\12\101\377\1011"
	.ascii "\x41\xfF"
	.ascii "# is no comment; nor is /* this */, or // this"
	.ascii "größe"
	.byte 1 /* a comment */, 2 ; .byte 3 # another
	/* One of
	   two lines */
	.byte '#', ';', ','
