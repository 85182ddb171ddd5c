	.data
	.byte 1
	.balign 4
	.byte 2
	.p2align 3
	.byte 3
	.balign 16, 0xee
	.byte 4
	# The first would skip too much, and the second just doesn't.
	.p2align 3, 0xdd, 6
	.byte 5
	.p2align 3, 0xcc, 6
	.byte 6
	# It is a number of bytes on x86, and a logarithm on MIPS.
	.align 4
	.byte 7
	.p2align 6,, 63
	.byte 8
	.balign 1
	.byte 9
	.bss
	.zero 1
	.balign 128
aligned: .zero 1
