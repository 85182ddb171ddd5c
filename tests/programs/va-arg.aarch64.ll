; `va_arg` with negative offsets: both kinds of register run out, and a pair skips one.

define internal i64 @fold(i32 %count, ...) {
entry:
  %list = alloca [4 x i64]
  call void @llvm.va_start(ptr %list)
  %pair = va_arg ptr %list, i128
  %high = lshr i128 %pair, 64
  %first = trunc i128 %high to i64
  br label %next
next:
  %left = phi i32 [ %count, %entry ], [ %fewer, %next ]
  %sum = phi i64 [ %first, %entry ], [ %more, %next ]
  %float = va_arg ptr %list, double
  %integer = va_arg ptr %list, i64
  %rounded = fptosi double %float to i64
  %product = mul i64 %rounded, %integer
  %more = add i64 %sum, %product
  %fewer = sub i32 %left, 1
  %again = icmp ne i32 %fewer, 0
  br i1 %again, label %next, label %done
done:
  ret i64 %more
}

define i32 @main() {
  %sum = call i64 (i32, ...) @fold(i32 10, i128 u0x70000000000000009,
    double 1.0, i64 2, double 3.0, i64 4, double 5.0, i64 6, double 7.0, i64 8, double 9.0, i64 10,
    double 11.0, i64 12, double 13.0, i64 14, double 15.0, i64 16, double 17.0, i64 18, double 19.0, i64 20)
  %wrong = icmp ne i64 %sum, 1437
  %status = zext i1 %wrong to i32
  ret i32 %status
}
