// Frames beyond the reach of a 16-bit offset, realigned and dynamic, with arguments on the stack.
#include <stdint.h>

#include "check.h"

__attribute__((noinline)) static void mark(volatile char *bytes, int size, int align) {
  CHECK((uintptr_t)bytes % align == 0);
  bytes[0] = 1, bytes[size - 1] = 2;
}

#define EIGHT int a, int b, int c, int d, int e, int f, int g, int h
#define SUM (a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h)

__attribute__((noinline)) int large(EIGHT) {
  volatile char low[70000], high[90000];
  mark(low, sizeof low, 1), mark(high, sizeof high, 1);
  return SUM + low[69999] + high[89999];
}

__attribute__((noinline)) int realigned(EIGHT) {
  _Alignas(4096) volatile char page[40000];
  mark(page, sizeof page, 4096);
  return SUM + page[39999];
}

__attribute__((noinline)) int realigned_and_dynamic(EIGHT) {
  _Alignas(128) volatile char fixed[50000];
  volatile char moving[h * 1000];
  mark(fixed, sizeof fixed, 128), mark(moving, h * 1000, 1);
  return large(a, b, c, d, e, f, g, h) + fixed[49999] + moving[0];
}

int main(void) {
  CHECK(large(1, 2, 3, 4, 5, 6, 7, 8) == 208);
  CHECK(realigned(1, 2, 3, 4, 5, 6, 7, 8) == 206);
  CHECK(realigned_and_dynamic(1, 2, 3, 4, 5, 6, 7, 8) == 211);
  return 0;
}
