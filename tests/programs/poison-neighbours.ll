; A value that is poison may have any bits in its register. They must not reach what is packed beside it.

@bytes = global <16 x i8> <i8 0, i8 -1, i8 0, i8 64, i8 0, i8 -1, i8 0, i8 1, i8 0, i8 -1, i8 0, i8 2, i8 0, i8 -1, i8 0, i8 -1>
@word = global [4 x i8] zeroinitializer, align 4
@one = global i8 1

; The even lanes count the zeros of 0.
define i1 @unrolled_operation() noinline {
  %x = load <16 x i8>, ptr @bytes
  %counts = call <16 x i8> @llvm.cttz.v16i8(<16 x i8> %x, i1 true)
  %leading = call <16 x i8> @llvm.ctlz.v16i8(<16 x i8> %x, i1 true)
  %sums = add <16 x i8> %counts, %leading
  %odd = shufflevector <16 x i8> %sums, <16 x i8> poison, <4 x i32> <i32 1, i32 3, i32 7, i32 11>
  %right = icmp eq <4 x i8> %odd, <i8 0, i8 7, i8 7, i8 7>
  %all = call i1 @llvm.vector.reduce.and.v4i1(<4 x i1> %right)
  ret i1 %all
}

define i1 @outer_lanes_are_zero(<4 x i8> %v) noinline {
  %first = extractelement <4 x i8> %v, i32 0
  %last = extractelement <4 x i8> %v, i32 3
  %both = or i8 %first, %last
  %right = icmp eq i8 %both, 0
  ret i1 %right
}

define i1 @argument(i8 zeroext %zero, i8 zeroext %one) noinline {
  %poison = sub nuw i8 %zero, %one
  %v = insertelement <4 x i8> zeroinitializer, i8 %poison, i32 1
  %right = call i1 @outer_lanes_are_zero(<4 x i8> %v)
  ret i1 %right
}

define i1 @atomic_byte(i8 zeroext %zero, i8 zeroext %one) noinline {
  %poison = sub nuw i8 %zero, %one
  %old = atomicrmw xchg ptr getelementptr (i8, ptr @word, i32 1), i8 %poison monotonic
  %first = load volatile i8, ptr @word
  %last = load volatile i8, ptr getelementptr (i8, ptr @word, i32 3)
  %both = or i8 %first, %last
  %right = icmp eq i8 %both, 0
  ret i1 %right
}

define i32 @main() {
  %one = load volatile i8, ptr @one
  %a = call i1 @unrolled_operation()
  %b = call i1 @argument(i8 zeroext 0, i8 zeroext %one)
  %c = call i1 @atomic_byte(i8 zeroext 0, i8 zeroext %one)
  %ab = and i1 %a, %b
  %abc = and i1 %ab, %c
  %status = select i1 %abc, i32 0, i32 1
  ret i32 %status
}
