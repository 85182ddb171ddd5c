	.data
	level = 2
	.if level == 1
	.byte 1
	.elseif level == 2
	.byte 2
	.elseif level > 0
	.byte 3
	.else
	.byte 4
	.endif

	.if 0
	.if 1
	.error "inside a branch that is skipped"
	.else
	this is never assembled
	.endif
	.else
	.byte 5
	.endif

early:
	.ifdef early; .byte 6; .endif
	.ifdef late; .byte 7; .endif
	.ifndef late; .byte 8; .endif
late:
	.ifeq level - 2; .byte 9; .endif
	.ifne level - 2; .byte 10; .endif
	.ifc one, one; .byte 11; .endif
	.ifnc one, one; .byte 12; .endif
	.if late - early == 2; .byte 13; .endif
