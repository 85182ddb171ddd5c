	.set noreorder
framed:	.cfi_startproc
	addiu $sp, $sp, -32
	.cfi_def_cfa_offset 32
	sw $ra, 28($sp)
	sw $fp, 24($sp)
	.cfi_offset 31, -4
	.cfi_offset $fp, -8
	move $fp, $sp
	.cfi_def_cfa_register $fp
	.skip 400
	.cfi_restore $ra
	jr $ra
	nop
	.cfi_endproc
