// What AArch64 needs of the language: half-saved registers, frame records, and offsets of several kinds.
#include "check.h"

// It keeps its side of the convention, and no more.
void spoil_upper_halves(void);
__asm__(".text\nspoil_upper_halves:\n.irp n,8,9,10,11,12,13,14,15\nmov v\\n\\().d[1], xzr\n.endr\nret");

volatile long double wide = 1.0L / 3;
volatile double narrow = 0.25;

static NOINLINE void keep_both_widths(void) {
  long double a = wide, b = wide;
  double c = narrow, d = narrow;
  for (volatile int i = 0; i < 3; i++) spoil_upper_halves();
  CHECK(a == 1.0L / 3 && b == a && c + d == 0.5);
}

static NOINLINE void check_record(void *callers_frame, void *callers_return) {
  void **record = __builtin_frame_address(0);
  CHECK(record[0] == callers_frame && record[1] == __builtin_return_address(0));
  CHECK(__builtin_return_address(1) == callers_return);
}

static NOINLINE int overwrite_link_register(int x) {
  __asm__ volatile("mov x30, #0" ::: "x30");
  return x + 1;
}

// Scaled, unscaled, and beyond both.
static NOINLINE void reach_slots(void) {
  volatile struct __attribute__((packed)) {
    char pad; long odd; char gap[4087]; long even; char more[40000]; long far;
  } s;
  __asm__ volatile("" ::"r"(&s) : "memory");
  s.odd = 1, s.even = 2, s.far = 3;
  CHECK(*(volatile char *)&s.odd == 1 && s.even == 2 && s.far == 3);
}

int main(void) {
  keep_both_widths();
  check_record(__builtin_frame_address(0), __builtin_return_address(0));
  CHECK(overwrite_link_register(narrow) == 1);
  reach_slots();
}
