	.data
	.4byte .Lprivate
.Lprivate: .4byte 0

	.macro unique
.Lhere\@: .4byte .Lhere\@
	.endm
	unique
	unique
