	# On MIPS these align themselves, and a label just before one moves with it. On x86 nothing moves.
	.data
	.byte 1
short:	.short 2
	.byte 3
word:	.word 4
	.byte 5
long:	.long 6
	.byte 7
single:	.float 8
	.byte 9
double:	.double 10
	.byte 11
quad:	.quad 12
	.byte 13
aligned: .align 4

	# These never do.
	.byte 14
two:	.2byte 15
four:	.4byte word, aligned
eight:	.8byte 16
