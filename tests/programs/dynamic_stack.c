// Stack that is allocated at run time keeps its alignment and contents across calls with stack arguments.
// clang-flags: -fstack-clash-protection
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

__attribute__((noinline)) static int sum(int a, int b, int c, int d, int e, int f, int g, int h, int i) {
  return a + b + c + d + e + f + g + h + i;
}
static int (*volatile call)(int, int, int, int, int, int, int, int, int) = sum;

__attribute__((noinline)) static void expect(const char *bytes, int size, int fill, int align) {
  if ((uintptr_t)bytes % align) abort();
  for (int i = 0; i < size; i++) if (bytes[i] != fill) abort();
}

int main(void) {
  _Alignas(128) char fixed[40];
  memset(fixed, 1, sizeof fixed);
  for (volatile int size = 1; size < 40000; size = size * 3 + 1) {
    char array[size];
    memset(array, 2, size);
    char *aligned = __builtin_alloca_with_align(size, 256 * 8);
    memset(aligned, 3, size);
    if (call(1, 2, 3, 4, 5, 6, 7, 8, size) != 36 + size) abort();
    expect(fixed, sizeof fixed, 1, 128);
    expect(array, size, 2, 1);
    expect(aligned, size, 3, 256);
  }
  // This overflows the stack unless each trip gives its array back.
  for (volatile int i = 0; i < 1000; i++) {
    char array[100000 + i];
    array[0] = 4;
    expect(array, 1, 4, 1);
  }
}
