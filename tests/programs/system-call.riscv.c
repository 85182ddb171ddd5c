// Register variables, clobbers and the frame record.
// clang-flags: -fno-omit-frame-pointer
#include "check.h"

int getpid(void);

NOINLINE static void *caller_of_caller(void) { return __builtin_return_address(1); }
NOINLINE static int agrees(void) { return caller_of_caller() == __builtin_return_address(0); }

int main(void) {
  int expected = getpid();
  register long number asm("a7") = 172, result asm("a0");
  asm volatile("ecall; li s1, 0; li s2, 0" : "=r"(result) : "r"(number) : "s1", "s2");
  CHECK(result == expected);
  CHECK(agrees());
  return 0;
}
