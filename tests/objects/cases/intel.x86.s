	.intel_syntax noprefix
	mov rax, rbx
	mov eax, 1
	mov rax, 0x123456789
	mov eax, [rax]
	mov eax, [rbp-8]
	mov eax, [rax+rcx]
	mov eax, [rax+rcx*4+8]
	mov eax, [rax + 4*rcx - 8]
	mov eax, [rcx*8+16]
	mov eax, [rsp+2*4]
	mov r9, qword ptr [r12+r13*2+0x1000]
	mov byte ptr [rdi], 1
	mov WORD PTR [rdi], 1
	add dword ptr [rdi+4], 300
	mov rax, qword ptr fs:[0x28]
	movzx eax, byte ptr [rsi]
	movsxd rax, dword ptr [rsi]
	lea rdi, [rip+elsewhere]
	mov rax, qword ptr [rip+elsewhere@GOTPCREL]
	imul eax, ecx, 10
	shl rax, cl
	cqo
	idiv qword ptr [rsp]
	lock cmpxchg [rdi], ecx
	rep movsb
	movaps xmm0, xmmword ptr [rax]
	cvtsi2sd xmm1, rax
	pshufd xmm0, xmm9, 0x1b
2:	cmovne eax, ecx
	jne 2b
	call elsewhere
	call qword ptr [rax+8]
	jmp rax
	.att_syntax
	movl 8(%rax,%rcx,4), %eax
