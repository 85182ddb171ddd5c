define <32 x i8> @average(<32 x i8> %a, <32 x i8> %b) "target-features"="+avx2" {
  %r = call <32 x i8> @llvm.x86.avx2.pavg.b(<32 x i8> %a, <32 x i8> %b)
  ret <32 x i8> %r
}

define <4 x i32> @some(ptr %p, <4 x i1> %mask) "target-features"="+avx2" {
  %r = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr %p, i32 4, <4 x i1> %mask, <4 x i32> zeroinitializer)
  ret <4 x i32> %r
}
