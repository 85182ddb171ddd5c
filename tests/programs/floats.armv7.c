// What 32-bit Arm needs of the language: floats that share a register, and routines with another convention.
// clang-flags: -fno-math-errno
#include <math.h>
#include "check.h"

// Gives s1 + s5, as the convention has them: the first fills the gap below d1, and the second follows s4.
float gaps(float s0, double d1, float s1, float s4, float s5);
__asm__(".text\n.type gaps, %function\ngaps: vadd.f32 s0, s1, s5\nbx lr");

static NOINLINE double halve(int count, ...) { return count / 2.0; }

volatile float three = 3, four = 4;
volatile long long large = 1LL << 40;

int main(void) {
  CHECK(gaps(1, 2, three, 8, four) == 7);
  CHECK(hypotf(three, four) == 5 && __builtin_fmodf(four, three) == 1);
  CHECK((double)large == 0x1p40 && (long long)(four * 0x1p38f) == large);
  // A variadic function returns a double as it would a `long long`.
  long long (*volatile as_words)(int, ...) = (long long (*)(int, ...))halve;
  CHECK(as_words(4) == 0x4000000000000000);
}
