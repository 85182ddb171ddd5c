	.set noreorder
	.globl exported
exported:
	lui $gp, %hi(_gp_disp)
	addiu $gp, $gp, %lo(_gp_disp)
	lw $t9, %call16(elsewhere)($gp)
	lw $v0, %got(datum)($gp)
	addiu $v0, $v0, %lo(datum)
	# The low half is negative, so it borrows from the high one.
	lui $v0, %hi(elsewhere+0x18000)
	lw $v0, %lo(elsewhere+0x18000)($v0)
	lui $v1, %tprel_hi(per_thread)
	addiu $v1, $v1, %tprel_lo(per_thread)
1:	bne $a0, $zero, 1b
	li $v0, 0x1234
	li $v0, -1
	li $v0, 0x12340000
	li $v0, 0x12345678
	jr $ra
	move $v0, $a0

	.data
	.word 0
datum:	.word elsewhere
	.gpword 1b
