// The operands of these builtins aren't evaluated, though clang -O0 writes their loads.
#include "check.h"

NOINLINE static int is_constant(int *p) { return __builtin_constant_p(p[3] + 1); }

NOINLINE static int count_is_constant(int *p) { return __builtin_constant_p(__builtin_popcount(*p)); }

NOINLINE static unsigned long least_size(char **p) { return __builtin_object_size(*p, 2); }

int main(void) {
  int *volatile nowhere = 0;
  CHECK(!is_constant(nowhere));
  CHECK(!count_is_constant(nowhere));
  CHECK(least_size((char **)nowhere) == 0);
}
