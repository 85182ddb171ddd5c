; `main` gives 73, unless a call has left the stack pointer elsewhere.

define x86_stdcallcc i32 @sum(i32 %a, i32 %b, i32 %c) {
  %ab = add i32 %a, %b
  %abc = add i32 %ab, %c
  ret i32 %abc
}

define x86_stdcallcc i32 @same_size(i32 %a, i32 %b, i32 %c) {
  %r = tail call x86_stdcallcc i32 @sum(i32 %c, i32 %a, i32 %b)
  ret i32 %r
}

define x86_stdcallcc i32 @more(i32 %a, i32 %b, i32 %c, i32 %d) {
  %cd = add i32 %c, %d
  %r = tail call x86_stdcallcc i32 @same_size(i32 %a, i32 %b, i32 %cd)
  ret i32 %r
}

define x86_stdcallcc i32 @variadic(i32 %a, ...) {
  ret i32 %a
}

define i32 @main() {
  %kept = alloca i32
  store volatile i32 7, ptr %kept
  %before = call ptr @llvm.stacksave()
  %a = call x86_stdcallcc i32 @sum(i32 1, i32 2, i32 3)
  %b = call x86_stdcallcc i32 @more(i32 %a, i32 10, i32 20, i32 30)
  %c = call x86_stdcallcc i32 (i32, ...) @variadic(i32 %b, i32 0, i32 0)
  %after = call ptr @llvm.stacksave()
  %d = load volatile i32, ptr %kept
  %total = add i32 %c, %d
  %is_level = icmp eq ptr %before, %after
  %r = select i1 %is_level, i32 %total, i32 1
  ret i32 %r
}
