; Signatures that C doesn't make: odd widths, large results, `byval` across registers and stack, `nest`, unnamed
; arguments read by `va_arg`, and a `musttail` call that passes them on.

%bytes = type [23 x i8]
%many = type { i8, double, [5 x i64], <3 x i16>, half }

@text = constant %bytes c"abcdefghijklmnopqrstuvw"

define internal void @expect(i1 %holds) noinline {
  br i1 %holds, label %fine, label %wrong
wrong:
  call void @abort()
  unreachable
fine:
  ret void
}

define i200 @widths(i1 signext %a, i7 zeroext %b, i33 %c, i200 %d, i65 %e) {
  %a.wide = sext i1 %a to i200
  %b.wide = zext i7 %b to i200
  %c.wide = sext i33 %c to i200
  %e.wide = zext i65 %e to i200
  %ab = add i200 %a.wide, %b.wide
  %abc = add i200 %ab, %c.wide
  %abcd = add i200 %abc, %d
  %all = add i200 %abcd, %e.wide
  ret i200 %all
}

define %many @replace(%many %old, <3 x i16> %lanes, half %small, ptr nest %chain) {
  %first = load i8, ptr %chain
  %a = insertvalue %many %old, <3 x i16> %lanes, 3
  %b = insertvalue %many %a, half %small, 4
  %c = insertvalue %many %b, i8 %first, 0
  ret %many %c
}

define i8 @own_copy(i32 %index, ptr byval(%bytes) align 1 %copy, ptr byval([3 x i8]) align 32 %short) {
  %at = getelementptr i8, ptr %copy, i32 %index
  %found = load i8, ptr %at
  store volatile i8 0, ptr %at
  %last.at = getelementptr i8, ptr %short, i32 2
  %last = load i8, ptr %last.at
  %difference = sub i8 %found, %last
  ret i8 %difference
}

define double @sum(i32 %pairs, ...) {
entry:
  %first = alloca [4 x ptr], align 16
  %list = alloca [4 x ptr], align 16
  call void @llvm.va_start.p0(ptr %first)
  call void @llvm.va_copy.p0(ptr %list, ptr %first)
  br label %loop
loop:
  %left = phi i32 [ %pairs, %entry ], [ %fewer, %loop ]
  %total = phi double [ 0.0, %entry ], [ %more, %loop ]
  %count = va_arg ptr %list, i32
  %price = va_arg ptr %list, double
  %real = sitofp i32 %count to double
  %cost = fmul double %real, %price
  %more = fadd double %total, %cost
  %fewer = sub i32 %left, 1
  %again = icmp ne i32 %fewer, 0
  br i1 %again, label %loop, label %done
done:
  %wide = va_arg ptr %list, i128
  %top = lshr i128 %wide, 100
  %bonus = uitofp i128 %top to float
  %extra = fpext float %bonus to double
  %result = fadd double %more, %extra
  call void @llvm.va_end.p0(ptr %list)
  ret double %result
}

define double @forward(i32 %fewer, ...) {
  call void @expect(i1 true)
  %pairs = add i32 %fewer, 1
  %result = musttail call double (i32, ...) @sum(i32 %pairs, ...)
  ret double %result
}

define i32 @main() {
  %wide = call i200 @widths(i1 signext true, i7 zeroext -1, i33 -4294967296, i200 -18446744073709551616, i65 -18446744073709551616)
  %wide.right = icmp eq i200 %wide, -4294967170
  call void @expect(i1 %wide.right)

  %old = insertvalue %many zeroinitializer, i64 77, 2, 4
  %new = call %many @replace(%many %old, <3 x i16> <i16 1, i16 2, i16 3>, half 1.5, ptr nest @text)
  %chain = extractvalue %many %new, 0
  %chain.right = icmp eq i8 %chain, 97
  call void @expect(i1 %chain.right)
  %word = extractvalue %many %new, 2, 4
  %word.right = icmp eq i64 %word, 77
  call void @expect(i1 %word.right)
  %lanes = extractvalue %many %new, 3
  %lane = extractelement <3 x i16> %lanes, i32 2
  %lane.right = icmp eq i16 %lane, 3
  call void @expect(i1 %lane.right)
  %small = extractvalue %many %new, 4
  %small.right = fcmp oeq half %small, 1.5
  call void @expect(i1 %small.right)

  %short = alloca [3 x i8], align 32
  store [3 x i8] c"xya", ptr %short
  %early = call i8 @own_copy(i32 5, ptr byval(%bytes) align 1 @text, ptr byval([3 x i8]) align 32 %short)
  %late = call i8 @own_copy(i32 22, ptr byval(%bytes) align 1 @text, ptr byval([3 x i8]) align 32 %short)
  %both = mul i8 %early, %late
  %both.right = icmp eq i8 %both, 110
  call void @expect(i1 %both.right)

  %few = call double (i32, ...) @sum(i32 1, i32 3, double 0.5, i128 2535301200456458802993406410752)
  %few.right = fcmp oeq double %few, 3.5
  call void @expect(i1 %few.right)
  %all = call double (i32, ...) @forward(i32 9, i32 1, double 1.0, i32 2, double 2.0, i32 3, double 3.0,
      i32 4, double 4.0, i32 5, double 5.0, i32 6, double 6.0, i32 7, double 7.0, i32 8, double 8.0,
      i32 9, double 9.0, i32 10, double 10.0, i128 2535301200456458802993406410752)
  %all.right = fcmp oeq double %all, 387.0
  call void @expect(i1 %all.right)
  ret i32 0
}

declare void @abort()
declare void @llvm.va_start.p0(ptr)
declare void @llvm.va_copy.p0(ptr, ptr)
declare void @llvm.va_end.p0(ptr)
