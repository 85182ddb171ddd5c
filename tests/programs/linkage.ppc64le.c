// What PowerPC needs of the language: a back chain, a link register saved in the caller's frame, and bases
// that are never `r0`. Its `long double` is a pair of doubles.
#include "check.h"

static inline __attribute__((always_inline)) void **stack_pointer(void) {
  void **pointer;
  __asm__ volatile("mr %0, 1" : "=r"(pointer)::"memory");
  return pointer;
}

static NOINLINE void check_chain(void **callers, int bytes) {
  CHECK(*stack_pointer() == callers && callers[2] == __builtin_return_address(0));
  *(volatile char *)__builtin_alloca(bytes) = 0;
  CHECK(*stack_pointer() == callers);
}

long cells[12] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
long *volatile pointers[12];

// More addresses are live than there are volatile registers.
static NOINLINE long sum_through_pointers(void) {
#define EACH(DO) DO(0) DO(1) DO(2) DO(3) DO(4) DO(5) DO(6) DO(7) DO(8) DO(9) DO(10) DO(11)
#define FETCH(n) volatile long *p##n = pointers[n];
#define ADD(n) sum += *p##n; __asm__ volatile("addi %0, %1, 8" : "=r"(p##n) : "b"(p##n)); sum += p##n[-1];
  long sum = 0;
  EACH(FETCH)
  EACH(ADD)
  return sum;
}

volatile long double one = 1, tiny = 0x1p-80L;
volatile int bytes = 1000;

int main(void) {
  check_chain(stack_pointer(), bytes);
  for (int i = 0; i < 12; i++) pointers[i] = &cells[i];
  CHECK(sum_through_pointers() == 2 * 78);

  long double sum = one + tiny;
  CHECK(sum > one && -sum < -one && (double)sum == 1 && sum - one == tiny && (int)(one - tiny) == 0);
  CHECK((long)((long double)(bytes + (1L << 60)) * 3 / 3) == 1000 + (1L << 60));
}
