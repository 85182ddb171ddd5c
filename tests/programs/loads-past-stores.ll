; A load may move past a store, or be used again after it, only if the store can't touch it. Each function gives 0.

@cell = dso_local global [4 x i32] [i32 1, i32 2, i32 3, i32 4]
@other = dso_local global i32 5
@second = dso_local alias i32, getelementptr (i32, ptr @cell, i32 1)

declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)

define i32 @through_an_alias(i32 %two) noinline {
  %before = load i32, ptr getelementptr (i32, ptr @cell, i32 1)
  store i32 9, ptr @other
  store i32 7, ptr @second
  %after = load i32, ptr getelementptr (i32, ptr @cell, i32 1)
  %a = xor i32 %before, %two
  %b = xor i32 %after, 7
  %wrong = or i32 %a, %b
  ret i32 %wrong
}

define i32 @one_byte_in(ptr %p, i32 %three) noinline {
  %word = getelementptr i8, ptr %p, i32 8
  %before = load i32, ptr %word
  %next = getelementptr i8, ptr %p, i32 12
  store i32 -1, ptr %next
  %across = getelementptr i8, ptr %p, i32 11
  store i16 -1, ptr %across, align 1
  %after = load i32, ptr %word
  %a = xor i32 %before, %three
  %same = icmp eq i32 %after, %three
  %b = zext i1 %same to i32
  %wrong = or i32 %a, %b
  ret i32 %wrong
}

define i32 @in_a_shared_slot(i32 %x) noinline {
  %first = alloca i32
  %later = alloca i32
  call void @llvm.lifetime.start.p0(ptr %first)
  store i32 %x, ptr %first
  %kept = load i32, ptr %first
  call void @llvm.lifetime.end.p0(ptr %first)
  call void @llvm.lifetime.start.p0(ptr %later)
  store i32 -1, ptr %later
  %wrong = xor i32 %kept, %x
  call void @llvm.lifetime.end.p0(ptr %later)
  ret i32 %wrong
}

; The copy gives the slot more alignment than it had when it was first read.
define i32 @in_a_realigned_slot(i32 %x) noinline {
  %bytes = alloca [8 x i8], align 1
  store i8 6, ptr %bytes
  %kept = load i8, ptr %bytes
  call void @llvm.memset.p0.i32(ptr %bytes, i8 0, i32 8, i1 false)
  %cleared = load i8, ptr %bytes
  %drop = sub i8 %kept, %cleared
  %wide = zext i8 %drop to i32
  %wrong = xor i32 %wide, %x
  ret i32 %wrong
}

define i32 @main() {
  %a = call i32 @through_an_alias(i32 2)
  %b = call i32 @one_byte_in(ptr @cell, i32 3)
  %c = call i32 @in_a_shared_slot(i32 8)
  %d = call i32 @in_a_realigned_slot(i32 6)
  %ab = or i32 %a, %b
  %cd = or i32 %c, %d
  %all = or i32 %ab, %cd
  %wrong = icmp ne i32 %all, 0
  %status = zext i1 %wrong to i32
  ret i32 %status
}
