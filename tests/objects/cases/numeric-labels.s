	.data
1:	.long 1b, 1f, 2f
1:	.long 1b, 1f - 1b
2:	.long 2b - 1b
1: 10:	.long 10b, 0f
0:	.long 0b, 0b1
