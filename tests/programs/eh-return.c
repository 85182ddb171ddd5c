// `llvm.eh.return` jumps to the handler with the stack pointer at an offset from the canonical frame address.
#include <unistd.h>

static char *volatile expected;

static void handler(void) {
#ifdef __x86_64__
  // A call would have pushed a word.
  _exit((char *)__builtin_dwarf_cfa() != expected + 8);
#else
  _exit((char *)__builtin_dwarf_cfa() != expected);
#endif
}

__attribute__((noinline)) long leave(long offset) {
  if (offset == 0) return 77;
  expected = (char *)__builtin_dwarf_cfa() + offset;
  __builtin_unwind_init();
  __builtin_eh_return(offset, (void *)handler);
}

int main(void) {
  if (leave(0) != 77) return 2;
  leave(-256 - (sizeof(long) == 8 ? 8 : 0));
  return 3;
}
