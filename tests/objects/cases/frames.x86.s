framed:	.cfi_startproc
	.cfi_personality 0x9b, personality
	.cfi_lsda 0x1b, table
	pushq %rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	movq %rsp, %rbp
	.cfi_def_cfa_register %rbp
	.cfi_remember_state
	# These steps take one, two and four bytes to state.
	.skip 100, 0x90
	.cfi_def_cfa %rsp, 8
	.cfi_restore %rbp
	.skip 300, 0x90
	.cfi_restore_state
	.skip 70000, 0x90
	.cfi_register %rbx, %r12
	ret
	.cfi_endproc

frameless: .cfi_startproc
	pushq %rbx
	.cfi_adjust_cfa_offset 8
	.cfi_rel_offset 3, 0
	jmp framed
	.cfi_same_value %rbx
	.cfi_undefined %rip
	ret
	.cfi_endproc

handler: .cfi_startproc simple
	.cfi_signal_frame
	.cfi_def_cfa %rsp, 160
	ret
	.cfi_endproc
