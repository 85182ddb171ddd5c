// `ms_abi` and `__builtin_setjmp` with gcc's code on the other side, and `preserve_none`.
#include "check.h"

#define MICROSOFT __attribute__((ms_abi, noinline))

MICROSOFT double ours(int a, double b, long c, float d, int e), theirs(int a, double b, long c, float d, int e);
MICROSOFT double their_sum(int count, ...);
double call_ours(double kept);
void jump_back(void **buffer);

#ifdef BY_GCC
MICROSOFT double theirs(int a, double b, long c, float d, int e) { return a + 10 * b + 100 * c + 1000 * d + 10000 * e; }
MICROSOFT double their_sum(int count, ...) {
  __builtin_ms_va_list list;
  __builtin_ms_va_start(list, count);
  double sum = 0;
  while (count--) sum += __builtin_va_arg(list, double);
  return sum;
}
double call_ours(double kept) { return ours(1, 2, 3, 4, 5) + kept; }
void jump_back(void **buffer) { __builtin_longjmp(buffer, 1); }
#else
double cbrt(double);
MICROSOFT double ours(int a, double b, long c, float d, int e) {
  return a + 10 * b + 100 * c + 1000 * d + 10000 * e + cbrt(a - 1);
}

__attribute__((preserve_none, noinline)) long count_down(long left, long sum) {
  if (left == 0) return sum;
  __attribute__((musttail)) return count_down(left - 1, sum + left);
}

volatile long hundred = 100;

int main(void) {
  CHECK(theirs(1, 2, 3, 4, 5) == 54321 && call_ours(0.5) == 54321.5 && their_sum(5, 1.0, 2.0, 3.0, 4.0, 5.0) == 15);
  long before = hundred;
  CHECK(count_down(hundred, 0) == 5050 && before == 100);
  void *buffer[5];
  if (!__builtin_setjmp(buffer)) jump_back(buffer);
  CHECK(before == 100);
  return 0;
}
#endif
