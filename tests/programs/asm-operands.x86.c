// Flags, the x87's stack, second bytes, register variables and jumps, as operands of inline assembly.
#include "check.h"

register char *stack_top asm("rsp");
volatile long three = 3, five = 5;

static long below(long a, long b, _Bool *equal) {
  long is_below;
  asm("cmpq %3, %2" : "=@ccb"(is_below), "=@cce"(*equal) : "r"(a), "r"(b));
  return is_below;
}

// It pops neither operand.
static double scale(double x, double power) {
  double scaled;
  asm("fscale" : "=t"(scaled) : "0"(x), "u"(power));
  return scaled;
}

// It pops both.
static long double times_log(long double y, long double x) {
  long double product;
  asm("fyl2x" : "=t"(product) : "0"(x), "u"(y) : "st(1)");
  return product;
}

NOINLINE static long subtract_or_negate(long a, long b) {
  long copy;
  asm goto("movq %3, %1; subq %3, %0; js %l[negative]" : "+r"(a), "=&r"(copy) : "m"(three), "r"(b) : "cc" : negative);
  return a + copy;
negative:
  return -a * copy;
}

// The usual base pointer is taken.
NOINLINE static int in_a_moving_frame(int n) {
  _Alignas(64) volatile int fixed = 7;
  volatile char sized[n];
  sized[0] = 1;
  asm volatile("xorl %%ebx, %%ebx" ::: "bh", "bl", "memory");
  return fixed + sized[0];
}

int main(void) {
  _Bool equal;
  CHECK(below(three, five, &equal) == 1 && !equal && below(five, five, &equal) == 0 && equal);
  for (int turn = 0; turn < 20; turn++) CHECK(scale(five, three) == 40 && times_log(three, 16) == 12);
  float cosine, sine;
  asm("fsincos" : "=t"(cosine), "=u"(sine) : "0"(three - 3.0f));
  CHECK(cosine == 1 && sine == 0);
  unsigned short swapped = 0x1200 + five;
  asm("xchgb %h0, %b0" : "+Q"(swapped));
  CHECK(swapped == 0x0512);
  CHECK(subtract_or_negate(five, three) == 5 && subtract_or_negate(three, five) == 10);
  CHECK(in_a_moving_frame(five) == 8);
  CHECK((unsigned long)((char *)&equal - stack_top) < 4096);
  return 0;
}
