// A function that stays inside its buffer returns, and one that overruns it is stopped.
// clang-flags: -fstack-protector-strong
#include <unistd.h>

#include "check.h"

static volatile int expected;

void __stack_chk_fail(void) { _exit(!expected); }

__attribute__((noinline)) static void fill(volatile char *bytes, int count) {
  while (count-- > 0) bytes[count] = 'x';
}

__attribute__((noinline)) int buffered(int count) {
  char buffer[16];
  fill(buffer, count);
  return buffer[0];
}

int main(void) {
  CHECK(buffered(16) == 'x');
  expected = 1;
  buffered(20);
  return 1;
}
