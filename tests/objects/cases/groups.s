	.section .text.inline, "axG", @progbits, inline, comdat
	.weak inline
inline:	.4byte 1
	.section .data.inline, "awG", @progbits, inline, comdat
	.4byte inline
	.section .data.inline, "awG", @progbits, other, comdat
	.globl other
other:	.4byte 2
	.section .text.inline, "axG", @progbits, inline, comdat
	.4byte 3
	.section .twice, "a", @progbits, unique, 1
	.byte 4
	.section .twice, "a", @progbits, unique, 2
	.byte 5, 6
	.section .ordered, "ao", @progbits, other
	.byte 7
	.section .retained, "aR", @progbits
	.byte 8
