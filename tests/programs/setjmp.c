// What is unchanged since `setjmp` is intact after `longjmp`, however the registers and spill slots were used between.
#include <setjmp.h>

#include "check.h"

static jmp_buf buffer;
static volatile int source = 1;

static NOINLINE void leave(int value) { if (value) longjmp(buffer, value); }

#define EACH(F) F(0) F(1) F(2) F(3) F(4) F(5) F(6) F(7) F(8) F(9) F(10) F(11) F(12) F(13)
#define EARLY(n) int early##n = source + n;
#define LATE(n) int late##n = source * 100 + n;
#define PLUS_EARLY(n) + early##n
#define PLUS_LATE(n) + late##n * source

static NOINLINE int pressure(void) {
  EACH(EARLY)
  double fraction = source / 4.0;
  if (setjmp(buffer)) return (0 EACH(PLUS_EARLY)) + 4 * fraction;
  EACH(LATE)
  leave(0);
  leave(source);
  return 0 EACH(PLUS_LATE);
}

int main(void) {
  CHECK(pressure() == 106);
  volatile int visits = 0;
  int value = setjmp(buffer);
  CHECK(value == visits++);
  if (value < 5) leave(value + 1);
}
