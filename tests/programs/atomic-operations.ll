; The operations that C can't ask for, on whole cells, parts of a word, floats, vectors and misaligned cells.

@cells = global [4 x i64] zeroinitializer, align 16

define internal void @expect(i1 %holds) noinline {
  br i1 %holds, label %fine, label %wrong
wrong:
  call void @abort()
  unreachable
fine:
  ret void
}

define void @byte(ptr %p) {
  store atomic i8 4, ptr %p seq_cst, align 1
  %a = atomicrmw uinc_wrap ptr %p, i8 5 monotonic
  %b = atomicrmw uinc_wrap ptr %p, i8 5 acquire
  %c = atomicrmw udec_wrap ptr %p, i8 -56 release
  %d = atomicrmw udec_wrap ptr %p, i8 -56 acq_rel
  %e = atomicrmw udec_wrap ptr %p, i8 9 seq_cst
  %f = atomicrmw usub_cond ptr %p, i8 10 monotonic
  %g = atomicrmw usub_cond ptr %p, i8 2 monotonic
  %h = atomicrmw usub_sat ptr %p, i8 3 monotonic
  %i = atomicrmw usub_sat ptr %p, i8 5 monotonic
  %j = atomicrmw nand ptr %p, i8 5 monotonic
  %k = atomicrmw min ptr %p, i8 5 monotonic
  %l = atomicrmw umin ptr %p, i8 0 monotonic
  call void @expect_byte(i8 %a, i8 4)
  call void @expect_byte(i8 %b, i8 5)
  call void @expect_byte(i8 %c, i8 0)
  call void @expect_byte(i8 %d, i8 -56)
  call void @expect_byte(i8 %e, i8 -57)
  call void @expect_byte(i8 %f, i8 9)
  call void @expect_byte(i8 %g, i8 9)
  call void @expect_byte(i8 %h, i8 7)
  call void @expect_byte(i8 %i, i8 4)
  call void @expect_byte(i8 %j, i8 0)
  call void @expect_byte(i8 %k, i8 -1)
  call void @expect_byte(i8 %l, i8 -1)
  ret void
}

define internal void @expect_byte(i8 %found, i8 %wanted) {
  %same = icmp eq i8 %found, %wanted
  call void @expect(i1 %same)
  ret void
}

define void @floats(ptr %p) {
  store atomic double 1.5, ptr %p release, align 8
  atomicrmw fadd ptr %p, double 2.0 seq_cst
  atomicrmw fmax ptr %p, double 0x7FF8000000000000 monotonic
  atomicrmw fmin ptr %p, double 3.0 monotonic
  atomicrmw fsub ptr %p, double 3.0 monotonic
  atomicrmw fminimum ptr %p, double -0.0 monotonic
  %zero = atomicrmw xchg ptr %p, i64 0 monotonic
  %negative = icmp eq i64 %zero, -9223372036854775808
  call void @expect(i1 %negative)

  atomicrmw fadd ptr %p, half 2.5 monotonic
  atomicrmw fmaximum ptr %p, half 1.0 monotonic
  %half = atomicrmw xchg ptr %p, half 0.0 monotonic
  %half.right = fcmp oeq half %half, 2.5
  call void @expect(i1 %half.right)

  atomicrmw fadd ptr %p, <2 x float> <float 1.0, float 2.0> seq_cst, align 8
  %pair = atomicrmw fsub ptr %p, <2 x float> <float 1.0, float 2.0> seq_cst, align 8
  %second = extractelement <2 x float> %pair, i32 1
  %pair.right = fcmp oeq float %second, 2.0
  call void @expect(i1 %pair.right)
  ret void
}

define void @misaligned(ptr %p) {
  store atomic i32 7, ptr %p seq_cst, align 1
  atomicrmw add ptr %p, i32 70000 seq_cst, align 1
  %failed = cmpxchg ptr %p, i32 7, i32 1 acquire monotonic, align 1
  %seen = extractvalue { i32, i1 } %failed, 0
  %swapped = cmpxchg ptr %p, i32 %seen, i32 9 release acquire, align 1
  %done = extractvalue { i32, i1 } %swapped, 1
  call void @expect(i1 %done)
  %now = load atomic i32, ptr %p acquire, align 1
  %old = atomicrmw xchg ptr %p, i32 0 seq_cst, align 1
  %sum = add i32 %seen, %now
  %all = add i32 %sum, %old
  %right = icmp eq i32 %all, 70025
  call void @expect(i1 %right)
  ret void
}

define i32 @main() {
  call void @byte(ptr getelementptr (i8, ptr @cells, i32 9))
  call void @byte(ptr getelementptr (i8, ptr @cells, i32 11))
  call void @floats(ptr getelementptr (i8, ptr @cells, i32 8))
  call void @misaligned(ptr getelementptr (i8, ptr @cells, i32 9))
  %all = load i256, ptr @cells
  %damaged = icmp ne i256 %all, 0
  %status = zext i1 %damaged to i32
  ret i32 %status
}

declare void @abort()
