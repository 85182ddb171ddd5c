	.globl exported
exported:
	call elsewhere
	call elsewhere@PLT
	call exported
	call internal
	jmp elsewhere
	jne elsewhere
	leaq cold(%rip), %rax
internal:
	leaq datum(%rip), %rax
	movl $1, datum+4(%rip)
	cmpb $1, elsewhere(%rip)
	movq elsewhere@GOTPCREL(%rip), %rax
	call *elsewhere@GOTPCREL(%rip)
	movl $datum, %eax
	movq $datum, %rax
	movabsq $elsewhere+8, %rax
	movl datum(,%rcx,4), %eax
	movq per_thread@GOTTPOFF(%rip), %rax
	movl %fs:per_thread@TPOFF, %eax
	leaq .Lmerged+1(%rip), %rdi
	.reloc ., R_X86_64_NONE, elsewhere
	ret

	.section .text.cold, "ax"
cold:	ud2

	.section .rodata.str1.1, "aMS", @progbits, 1
	.asciz "first"
.Lmerged: .asciz "second"

	.data
	.quad elsewhere
datum:	.long elsewhere - ., other - ., internal - datum
