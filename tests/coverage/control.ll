; Symbols, calls and traps, which no case can hold. These are only compiled: tests/programs runs their like.

@outside = external global [4 x i32]
@inside = internal global [4 x i32] zeroinitializer
@dynamic = external thread_local global i32
@initial = external thread_local(initialexec) global i32
@fixed = internal thread_local(localexec) global i32 0

declare void @far()

define ptr @global_address() { ret ptr @outside }
define ptr @private_address() { ret ptr @inside }
define ptr @field_address() { ret ptr getelementptr (i8, ptr @inside, i32 8) }
define ptr @dynamic_address() { ret ptr @dynamic }
define ptr @initial_address() { ret ptr @initial }
define ptr @fixed_address() { ret ptr @fixed }

define void @whole() {
  store i32 1, ptr @inside
  ret void
}

define void @field() {
  store i32 1, ptr getelementptr (i8, ptr @inside, i32 8)
  ret void
}

define void @element(i32 %i) {
  %at = getelementptr i32, ptr @inside, i32 %i
  store i32 1, ptr %at
  ret void
}

define ptr @thread() {
  %pointer = call ptr @llvm.thread.pointer.p0()
  ret ptr %pointer
}

define internal void @near() {
  call void @llvm.debugtrap()
  call void @llvm.trap()
  unreachable
}

define void @calls(ptr %callee) {
  call void @near()
  call void @far()
  call void %callee()
  %loaded = load ptr, ptr %callee
  call void %loaded()
  ret void
}

define void @ends_near() {
  musttail call void @near()
  ret void
}

define void @ends_far() {
  musttail call void @far()
  ret void
}

define void @ends_anywhere(ptr %callee) {
  musttail call void %callee(ptr %callee)
  ret void
}

@labels = constant [2 x ptr] [ptr blockaddress(@jumps, %again), ptr blockaddress(@jumps, %end)]

define void @jumps(ptr %to) {
  indirectbr ptr %to, [label %again, label %end]
again:
  call void @far()
  br label %end
end:
  ret void
}
