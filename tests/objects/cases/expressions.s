	.data
	.quad 1 + 2 * 3, (1 + 2) * 3, 10 - 3 - 2, 100 / 5 / 2, -7 / 2, -7 % 3

	# Unlike in C, shifts bind as tightly as `*`, and the bitwise operators more tightly than `+`.
	.quad 1 + 1 << 4, 2 * 3 << 1, 1 << 2 * 3, 256 >> 2 + 1
	.quad 1 + 2 & 2, 4 - 1 | 2, 1 | 2 & 2, 6 ^ 3 & 1, 1 | 2 * 4

	.quad -1, - -1, ~0, ~5 & 15, !0, !7, +3, -(2 + 3), -16 >> 2

	# A comparison that holds is -1, but `&&` and `||` give 1.
	.quad 1 == 1, 1 != 1, 1 <> 2, 1 < 2, -1 < 0, 2 <= 2, 3 > 4, 4 >= 4, 1 + 1 == 2
	.quad 2 && 3, 0 || 5, 1 || 0 && 0, 0 && 0 || 1, 1 < 2 && 2 < 3

	count = 1
	.quad count
	count = count + 1
	.quad count

first:	.long last - first, . - first, ., elsewhere + 2 * 4 - 1
	.long (last - first) / 4, later * 2
	later = 5
last:	.long (last - first) * 2 + 1, first + (last - first)
