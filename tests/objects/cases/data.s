	.data
	.byte 0, 1, -1, 255, -128, 'a', '\n'
	.byte 0x7f, 0X7F, 0b101, 017
	.balign 8
	.short 0x1234, -2
	.2byte 65535
	.hword -32768
	.long 0x12345678, -1
	.int 4294967295
	.4byte -2147483648
	.quad 0x0123456789abcdef, -1
	.8byte 18446744073709551615
	.float 1.5, -0.1, 3e38
	.single 0
	.double 2.5, -1e-300, 0.1
	.uleb128 0, 127, 128, 624485, 0xffffffffffffffff
	.sleb128 0, 63, 64, -64, -65, -123456
	.zero 3
	.space 2, 0xaa
	.skip 5
	.fill 3, 2, 0x1234
	.fill 2, 4, -1
	.fill 2
	.org 256, 0x55
	.byte 9

	.section .rodata
	.long elsewhere, elsewhere + 8, elsewhere - 4
here:	.long here, here + 2, 2 + here
	.long end - here
	.uleb128 end - here
	.space 200
end:
