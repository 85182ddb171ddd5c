; Prints the greatest common divisor of 1071 and 462. With no triple, it compiles for any processor.

@format = private constant [4 x i8] c"%u\0A\00"

declare i32 @printf(ptr, ...)

define i32 @gcd(i32 %a, i32 %b) {
entry:
  br label %test
test:
  %x = phi i32 [ %a, %entry ], [ %y, %step ]
  %y = phi i32 [ %b, %entry ], [ %rest, %step ]
  %done = icmp eq i32 %y, 0
  br i1 %done, label %exit, label %step
step:
  %rest = urem i32 %x, %y
  br label %test
exit:
  ret i32 %x
}

define i32 @main() {
  %answer = call i32 @gcd(i32 1071, i32 462)
  call i32 (ptr, ...) @printf(ptr @format, i32 %answer)
  ret i32 0
}
