	.file "symbols.c"
	.data
	.globl exported, second
	.type exported, @object
exported: .4byte 1
	.size exported, . - exported
second:	.4byte exported
internal: .4byte internal
	.weak fallback, absent
fallback: .4byte absent
	.globl concealed, guarded, inner
	.hidden concealed
	.protected guarded
	.internal inner
concealed: guarded: inner:
	.4byte imported
	.hidden imported
	.weakref maybe, wanted
	.4byte maybe
	.globl "odd name"
"odd name": .4byte "odd name"

	.globl alias, answer
	.set alias, exported
	.equ beyond, exported + 4
	answer = 42
	.4byte answer, later
	later = 7

	.comm shared, 24, 8
	.local unshared
	.comm unshared, 16, 16

	.section .tbss, "awT", @nobits
	.globl per_thread
	.type per_thread, @tls_object
per_thread: .zero 4

	.text
	.globl function
	.type function, @function
function: nop
	.size function, . - function
