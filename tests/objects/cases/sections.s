	.data
	.byte 1
	.section .rodata
	.byte 2
	.pushsection .first, "aw", @progbits
	.byte 3
	.pushsection .second, "ax"
	.4byte 4
	.popsection
	.byte 5
	.popsection
	.byte 6
	.previous
	.byte 7
	.previous
	.byte 8
	.bss
	.zero 32
	.section .first
	.byte 9
	.section "with space", "a"
	.byte 10
	.section .rodata.str1.1, "aMS", @progbits, 1
	.asciz "merged"
	.section .rodata.cst8, "aM", @progbits, 8
	.8byte 11
	.section .empty, "aw", @nobits
	.zero 100
	.section .note.mine, "a", @note
	.4byte 0, 0, 0
	.section .note.GNU-stack, "", @progbits

	# The name alone gives each of these its type and flags.
	.section .text.hot
	.4byte 12
	.section .data.rel.ro
	.byte 13
	.section .bss.more
	.zero 14
	.section .tdata
	.byte 15
	.section .tbss
	.zero 16
	.section .unknown
	.byte 17
