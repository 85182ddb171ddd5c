	.data
	.macro pair first, second=9
	.byte \first, \second
	.endm
	pair 1, 2
	pair 3
	pair 4 5
	pair second=6, first=7
	pair (1 + 2), 3*4

	.macro named name:req, rest:vararg
\name\()_start: .byte \rest
	.endm
	named list, 1, 2, 3

	.macro countdown from
	.byte \from
	.if \from
	countdown (\from-1)
	.endif
	.endm
	countdown 5

	.purgem pair
	.macro pair text
	.ifb \text
	.byte 0
	.else
	.ascii "\text"
	.endif
	.endm
	pair
labelled: pair word
