/* These give what `llvm.returnaddress` and `llvm.frameaddress` say of their caller. LLVM defines those by the frames
   that clang makes, which on some processors aren't gcc's. */
#ifndef __clang__
#error it needs `--clang`
#endif

void *callers_return_address(void), *callers_frame(void);

static __attribute__((noinline)) void check(void) {
  /* Asking for its own frame gives this function a frame pointer. */
  void *frame = OPAQUE(__builtin_frame_address(0));
  testing("`llvm.frameaddress` at depth 1");
  if (callers_frame() != frame) fail("it doesn't give the frame of a caller in C");
  testing("`llvm.returnaddress` at depth 1");
  if (callers_return_address() != __builtin_return_address(0)) fail("it doesn't give that of a caller in C");
}

static void test(void) { check(); }
