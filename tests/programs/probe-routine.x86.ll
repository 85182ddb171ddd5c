; A named probe is told, in %rax, at least the size of the frame and of each dynamic allocation.
target triple = "x86_64-unknown-linux-gnu"

module asm "note_size: movq %rax, noted(%rip); ret"
@noted = dso_local global i64 0

define i64 @fixed() "probe-stack"="note_size" {
  %bytes = alloca [100000 x i8]
  store volatile i8 1, ptr %bytes
  %size = load volatile i64, ptr @noted
  ret i64 %size
}

define i64 @dynamic(i64 %count) "probe-stack"="note_size" {
  %bytes = alloca i8, i64 %count
  store volatile i8 1, ptr %bytes
  %size = load volatile i64, ptr @noted
  ret i64 %size
}

define i32 @main() {
  %fixed = call i64 @fixed()
  %dynamic = call i64 @dynamic(i64 19999)
  %excess = sub i64 %fixed, 100000
  %wrong_fixed = icmp ugt i64 %excess, 64
  %wrong_dynamic = icmp ne i64 %dynamic, 20000
  %wrong = or i1 %wrong_fixed, %wrong_dynamic
  %status = zext i1 %wrong to i32
  ret i32 %status
}
