	.data
	square = 0
	.rept 5
	.byte square * square
	square = square + 1
	.endr

	.rept 0
	this is never assembled
	.endr

	.rept 2
	.rept 1 + 2
1:	.4byte 1b
	.endr
	.byte 0xff
	.endr

	.irp blank
	.byte 7\blank
	.endr

	.irp value, 10, 20, 30
	.byte \value + 1
	.endr
