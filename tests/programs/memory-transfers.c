// memcpy, memmove and memset of every short length, at each alignment, against byte loops.

#include <stdlib.h>

enum { SIZE = 320 };
static _Alignas(16) unsigned char got[SIZE], want[SIZE], other[SIZE];
static const char text[] = "Sphinx of black quartz, judge my vow. Pack my box with five dozen liquor jugs, then "
                           "watch how vexingly quick daft zebras jump over it.";
static volatile unsigned char variable = 0xc3;

__attribute__((noinline)) static void reset(void) {
  for (int i = 0; i < SIZE; i++) got[i] = want[i] = i * 7, other[i] = ~i;
}

__attribute__((noinline, no_builtin)) static void expect(int to, const volatile void *source, int step, int length) {
  unsigned char saved[SIZE];
  for (int i = 0; i < length; i++) saved[i] = ((const volatile unsigned char *)source)[i * step];
  for (int i = 0; i < length; i++) want[to + i] = saved[i];
  for (int i = 0; i < SIZE; i++)
    if (got[i] != want[i]) abort();
  reset();
}

#define AT(to, from, n)                                                                \
  __builtin_memcpy(got + to, other + from, n), expect(to, other + from, 1, n);         \
  __builtin_memcpy_inline(got + to, other + from, n), expect(to, other + from, 1, n);  \
  __builtin_memcpy(got + to, text + from, n), expect(to, text + from, 1, n);           \
  __builtin_memmove(got + to, got + from, n), expect(to, want + from, 1, n);           \
  __builtin_memset(got + to, variable, n), expect(to, &variable, 0, n);                \
  __builtin_memset_inline(got + to, 'S', n), expect(to, text, 0, n);
#define LENGTH(n) AT(0, 16, n) AT(16, 0, n) AT(4, 8, n) AT(2, 6, n) AT(3, 1, n)

int main(void) {
  reset();
  LENGTH(0) LENGTH(1) LENGTH(2) LENGTH(3) LENGTH(5) LENGTH(6) LENGTH(7) LENGTH(8) LENGTH(11) LENGTH(13)
  LENGTH(15) LENGTH(16) LENGTH(17) LENGTH(23) LENGTH(24) LENGTH(31) LENGTH(33) LENGTH(64) LENGTH(67) LENGTH(112)
  return 0;
}
