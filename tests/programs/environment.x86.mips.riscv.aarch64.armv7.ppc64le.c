// The rounding mode, the exception flags and the instruction cache.
// clang-flags: -ffp-model=strict -fno-math-errno -Xclang -fexperimental-strict-floating-point
#include <fenv.h>

#include "check.h"

volatile double not_a_number = __builtin_nan(""), one_and_a_half = 1.5, kept;
volatile double large = sizeof(long) == 8 ? 0x1.8p63 : 0x1.8p31;
char code[256];

int main(void) {
  static const int modes[] = {FE_TOWARDZERO, FE_TONEAREST, FE_UPWARD, FE_DOWNWARD};
  for (int number = 3; number >= 0; number--) {
    fesetround(modes[number]);
    CHECK(__builtin_flt_rounds() == number);
    CHECK(__builtin_rint(one_and_a_half) == (number == 1 || number == 2 ? 2 : 1));
  }
  feclearexcept(FE_ALL_EXCEPT);
  CHECK(!__builtin_isless(not_a_number, large) && !__builtin_islessgreater(large, not_a_number));
  kept = __builtin_fmax(not_a_number, one_and_a_half);
  CHECK(kept == 1.5 && (unsigned long)large == 3ul << (8 * sizeof(long) - 2));
  CHECK(!fetestexcept(FE_ALL_EXCEPT));
  __builtin___clear_cache(code + 3, code + 200);
  return 0;
}
