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

; Whether the probe was told less than the whole way down, which aligning makes longer.
define i1 @skips(i64 %count) "probe-stack"="note_size" {
  %top = call ptr @llvm.stacksave()
  %bytes = alloca i8, i64 %count, align 16384
  store volatile i8 1, ptr %bytes
  %size = load volatile i64, ptr @noted
  %from = ptrtoint ptr %top to i64
  %to = ptrtoint ptr %bytes to i64
  %distance = sub i64 %from, %to
  %short = icmp ult i64 %size, %distance
  ret i1 %short
}

define i32 @main() {
  %skips = call i1 @skips(i64 16)
  %fixed = call i64 @fixed()
  %dynamic = call i64 @dynamic(i64 19999)
  %excess = sub i64 %fixed, 100000
  %wrong_fixed = icmp ugt i64 %excess, 64
  %wrong_dynamic = icmp ne i64 %dynamic, 20000
  %wrong_size = or i1 %wrong_fixed, %wrong_dynamic
  %wrong = or i1 %wrong_size, %skips
  %status = zext i1 %wrong to i32
  ret i32 %status
}
