; Scalable, predicated and rearranging vector intrinsics. The exit status is the number of the first failure.

@data = global [8 x i32] [i32 10, i32 11, i32 12, i32 13, i32 14, i32 15, i32 16, i32 17], align 16
@alternate = global <4 x i8> <i8 0, i8 1, i8 0, i8 1>
@three = global i32 3
@checks = global i32 0

declare void @exit(i32)

define void @check(<4 x i32> %found, <4 x i32> %wanted) {
  %before = load i32, ptr @checks
  %number = add i32 %before, 1
  store i32 %number, ptr @checks
  %differ = icmp ne <4 x i32> %found, %wanted
  %failed = call i1 @llvm.vector.reduce.or.v4i1(<4 x i1> %differ)
  br i1 %failed, label %stop, label %done
stop:
  call void @exit(i32 %number)
  unreachable
done:
  ret void
}

define <vscale x 2 x i32> @doubled(<vscale x 2 x i33> %wide) vscale_range(2, 16) {
  %narrow = trunc <vscale x 2 x i33> %wide to <vscale x 2 x i32>
  %twice = add <vscale x 2 x i32> %narrow, %narrow
  ret <vscale x 2 x i32> %twice
}

define void @scalable() vscale_range(2, 16) {
  %scale = call i32 @llvm.vscale.i32()
  %scale.lanes = insertelement <4 x i32> zeroinitializer, i32 %scale, i32 0
  call void @check(<4 x i32> %scale.lanes, <4 x i32> <i32 2, i32 0, i32 0, i32 0>)
  %steps = call <vscale x 2 x i32> @llvm.stepvector.nxv2i32()
  %second = getelementptr <vscale x 2 x i32>, ptr @data, i32 1
  %loaded = load <vscale x 2 x i32>, ptr %second, align 4
  %scaled = mul <vscale x 2 x i32> %steps, splat (i32 100)
  %sum = add <vscale x 2 x i32> %loaded, %scaled
  %slot = alloca <vscale x 2 x i32>
  store <vscale x 2 x i32> %sum, ptr %slot
  %stored = load <4 x i32>, ptr %slot, align 4
  call void @check(<4 x i32> %stored, <4 x i32> <i32 14, i32 115, i32 216, i32 317>)
  %backwards = call <vscale x 2 x i32> @llvm.vector.reverse.nxv2i32(<vscale x 2 x i32> %sum)
  %fixed = call <4 x i32> @llvm.vector.extract.v4i32.nxv2i32(<vscale x 2 x i32> %backwards, i64 0)
  call void @check(<4 x i32> %fixed, <4 x i32> <i32 317, i32 216, i32 115, i32 14>)
  %wide = zext <vscale x 2 x i32> %sum to <vscale x 2 x i33>
  %twice = call <vscale x 2 x i32> @doubled(<vscale x 2 x i33> %wide)
  %returned = call <4 x i32> @llvm.vector.extract.v4i32.nxv2i32(<vscale x 2 x i32> %twice, i64 0)
  call void @check(<4 x i32> %returned, <4 x i32> <i32 28, i32 230, i32 432, i32 634>)
  ret void
}

define void @predicated(<4 x i32> %a, <4 x i32> %b, <4 x i1> %odd, i32 %three) {
  %sum = call i32 @llvm.vp.reduce.add.v4i32(i32 100, <4 x i32> %a, <4 x i1> %odd, i32 %three)
  %sum.lanes = insertelement <4 x i32> zeroinitializer, i32 %sum, i32 0
  call void @check(<4 x i32> %sum.lanes, <4 x i32> <i32 111, i32 0, i32 0, i32 0>)
  %least = call i32 @llvm.vp.reduce.umin.v4i32(i32 99, <4 x i32> %b, <4 x i1> %odd, i32 4)
  %least.lanes = insertelement <4 x i32> zeroinitializer, i32 %least, i32 0
  call void @check(<4 x i32> %least.lanes, <4 x i32> <i32 15, i32 0, i32 0, i32 0>)
  %below = call <4 x i1> @llvm.vp.icmp.v4i32(<4 x i32> %a, <4 x i32> splat (i32 12), metadata !"ult", <4 x i1> splat (i1 true), i32 4)
  %chosen = call <4 x i32> @llvm.vp.select.v4i32(<4 x i1> %below, <4 x i32> %a, <4 x i32> %b, i32 4)
  call void @check(<4 x i32> %chosen, <4 x i32> <i32 10, i32 11, i32 16, i32 17>)
  %strided = call <4 x i32> @llvm.experimental.vp.strided.load.v4i32.p0.i32(ptr @data, i32 8, <4 x i1> splat (i1 true), i32 4)
  call void @check(<4 x i32> %strided, <4 x i32> <i32 10, i32 12, i32 14, i32 16>)
  %slot = alloca <4 x i32>
  store <4 x i32> %a, ptr %slot
  call void @llvm.vp.store.v4i32.p0(<4 x i32> %b, ptr %slot, <4 x i1> %odd, i32 %three)
  %stored = load <4 x i32>, ptr %slot
  call void @check(<4 x i32> %stored, <4 x i32> <i32 10, i32 15, i32 12, i32 13>)
  %all = getelementptr i32, ptr @data, <4 x i8> <i8 7, i8 5, i8 3, i8 1>
  %some = select <4 x i1> %odd, <4 x ptr> %all, <4 x ptr> zeroinitializer
  %gathered = call <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> align 4 %some, <4 x i1> %odd, <4 x i32> %b)
  call void @check(<4 x i32> %gathered, <4 x i32> <i32 14, i32 15, i32 16, i32 11>)
  %end = getelementptr i32, ptr %slot, i32 3
  %down = getelementptr i32, ptr %end, <4 x i32> <i32 0, i32 -1, i32 -2, i32 -3>
  %active = call <4 x i1> @llvm.get.active.lane.mask.v4i1.i32(i32 1, i32 %three)
  call void @llvm.masked.scatter.v4i32.v4p0(<4 x i32> %b, <4 x ptr> align 4 %down, <4 x i1> %active)
  %scattered = load <4 x i32>, ptr %slot
  call void @check(<4 x i32> %scattered, <4 x i32> <i32 10, i32 15, i32 15, i32 14>)
  ret void
}

define void @rearranged(<4 x i32> %a, <4 x i32> %b, <4 x i1> %odd, i32 %three) {
  %spliced = call <4 x i32> @llvm.vector.splice.v4i32(<4 x i32> %a, <4 x i32> %b, i32 -1)
  call void @check(<4 x i32> %spliced, <4 x i32> <i32 13, i32 14, i32 15, i32 16>)
  %both = call <8 x i32> @llvm.vector.interleave2.v8i32(<4 x i32> %a, <4 x i32> %b)
  %upper = call <4 x i32> @llvm.vector.extract.v4i32.v8i32(<8 x i32> %both, i64 4)
  call void @check(<4 x i32> %upper, <4 x i32> <i32 12, i32 16, i32 13, i32 17>)
  %changed = call <8 x i32> @llvm.vector.insert.v8i32.v2i32(<8 x i32> %both, <2 x i32> <i32 1, i32 2>, i64 2)
  %halves = call { <4 x i32>, <4 x i32> } @llvm.vector.deinterleave2.v8i32(<8 x i32> %changed)
  %second = extractvalue { <4 x i32>, <4 x i32> } %halves, 1
  call void @check(<4 x i32> %second, <4 x i32> <i32 14, i32 2, i32 16, i32 17>)
  %compressed = call <4 x i32> @llvm.experimental.vector.compress.v4i32(<4 x i32> %a, <4 x i1> %odd, <4 x i32> %b)
  call void @check(<4 x i32> %compressed, <4 x i32> <i32 11, i32 13, i32 16, i32 17>)
  %first = call i32 @llvm.experimental.cttz.elts.i32.v4i1(<4 x i1> %odd, i1 false)
  %first.lanes = insertelement <4 x i32> zeroinitializer, i32 %first, i32 0
  call void @check(<4 x i32> %first.lanes, <4 x i32> <i32 1, i32 0, i32 0, i32 0>)
  %last = call i32 @llvm.experimental.vector.extract.last.active.v4i32(<4 x i32> %a, <4 x i1> %odd, i32 0)
  %last.lanes = insertelement <4 x i32> zeroinitializer, i32 %last, i32 0
  call void @check(<4 x i32> %last.lanes, <4 x i32> <i32 13, i32 0, i32 0, i32 0>)
  %shifted = call <4 x i32> @llvm.sshl.sat.v4i32(<4 x i32> %a, <4 x i32> <i32 0, i32 27, i32 28, i32 31>)
  call void @check(<4 x i32> %shifted, <4 x i32> <i32 10, i32 1476395008, i32 2147483647, i32 2147483647>)
  %product = call <4 x i32> @llvm.smul.fix.sat.v4i32(<4 x i32> %a, <4 x i32> <i32 6, i32 -4, i32 2147483647, i32 -2147483648>, i32 2)
  call void @check(<4 x i32> %product, <4 x i32> <i32 15, i32 -11, i32 2147483647, i32 -2147483648>)
  %quotient = call <4 x i32> @llvm.udiv.fix.v4i32(<4 x i32> %b, <4 x i32> <i32 2, i32 3, i32 4, i32 17>, i32 4)
  call void @check(<4 x i32> %quotient, <4 x i32> <i32 112, i32 80, i32 64, i32 16>)
  ret void
}

; A lane that is masked off, or beyond the length, is divided by zero or has a null address.
define void @inactive(<4 x i32> %b, <4 x i1> %odd, i32 %three) {
  %divisors = select <4 x i1> %odd, <4 x i32> <i32 0, i32 5, i32 0, i32 0>, <4 x i32> zeroinitializer
  %quotients = call <4 x i32> @llvm.vp.sdiv.v4i32(<4 x i32> %b, <4 x i32> %divisors, <4 x i1> %odd, i32 %three)
  %second = call <4 x i32> @llvm.vp.merge.v4i32(<4 x i1> %odd, <4 x i32> %quotients, <4 x i32> %b, i32 %three)
  call void @check(<4 x i32> %second, <4 x i32> <i32 14, i32 3, i32 16, i32 17>)
  %places = insertelement <4 x ptr> zeroinitializer, ptr @data, i32 1
  %read = call <4 x i32> @llvm.vp.gather.v4i32.v4p0(<4 x ptr> %places, <4 x i1> %odd, i32 %three)
  %first = call <4 x i32> @llvm.vp.merge.v4i32(<4 x i1> %odd, <4 x i32> %read, <4 x i32> %b, i32 %three)
  call void @check(<4 x i32> %first, <4 x i32> <i32 14, i32 10, i32 16, i32 17>)
  ; The length ends in the second register of a vector that is split.
  %six = add i32 %three, %three
  %all = load <8 x i32>, ptr @data, align 16
  %sum = call i32 @llvm.vp.reduce.add.v8i32(i32 0, <8 x i32> %all, <8 x i1> splat (i1 true), i32 %six)
  %sum.lanes = insertelement <4 x i32> zeroinitializer, i32 %sum, i32 0
  call void @check(<4 x i32> %sum.lanes, <4 x i32> <i32 75, i32 0, i32 0, i32 0>)
  %even = call <4 x i1> @llvm.vp.add.v4i1(<4 x i1> %odd, <4 x i1> splat (i1 true), <4 x i1> splat (i1 true), i32 4)
  %wide = call <4 x i32> @llvm.vp.sext.v4i32.v4i1(<4 x i1> %even, <4 x i1> splat (i1 true), i32 4)
  call void @check(<4 x i32> %wide, <4 x i32> <i32 -1, i32 0, i32 -1, i32 0>)
  ret void
}

define void @two_results(<4 x i32> %a, <4 x i32> %b) {
  %sums = call { <4 x i32>, <4 x i1> } @llvm.uadd.with.overflow.v4i32(<4 x i32> %a, <4 x i32> splat (i32 -12))
  %carries = extractvalue { <4 x i32>, <4 x i1> } %sums, 1
  %mask = sext <4 x i1> %carries to <4 x i32>
  call void @check(<4 x i32> %mask, <4 x i32> <i32 0, i32 0, i32 -1, i32 -1>)
  %floats = sitofp <4 x i32> %b to <4 x float>
  %parts = call { <4 x float>, <4 x i32> } @llvm.frexp.v4f32.v4i32(<4 x float> %floats)
  %exponents = extractvalue { <4 x float>, <4 x i32> } %parts, 1
  call void @check(<4 x i32> %exponents, <4 x i32> <i32 4, i32 4, i32 5, i32 5>)
  ret void
}

define i32 @main() {
  %a = load <4 x i32>, ptr @data
  %b = load <4 x i32>, ptr getelementptr (i32, ptr @data, i32 4)
  %bytes = load <4 x i8>, ptr @alternate
  %odd = trunc <4 x i8> %bytes to <4 x i1>
  %three = load i32, ptr @three
  call void @scalable()
  call void @predicated(<4 x i32> %a, <4 x i32> %b, <4 x i1> %odd, i32 %three)
  call void @rearranged(<4 x i32> %a, <4 x i32> %b, <4 x i1> %odd, i32 %three)
  call void @inactive(<4 x i32> %b, <4 x i1> %odd, i32 %three)
  call void @two_results(<4 x i32> %a, <4 x i32> %b)
  ret i32 0
}
