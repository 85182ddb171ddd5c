// The float intrinsics that are expanded in place, against the C library.
// clang-flags: -fno-math-errno -Xclang -fexperimental-strict-floating-point

#include <fenv.h>
#include <float.h>
#include <math.h>
#include <stdio.h>

static int failures;
#define CHECK(holds) ((holds) || (printf("line %d: %s\n", __LINE__, #holds), failures++))
#define SAME(a, b) CHECK(((a) == (b) && !signbit(a) == !signbit(b)) || ((a) != (a) && (b) != (b)))
#define LIBRARY(name) (*(__typeof__(name) *volatile[]){name})

#define SUITE(type, suffix, LIMIT)                                                                          \
  static void check##suffix(void) {                                                                         \
    static volatile type values[] = {0, LIMIT##_TRUE_MIN, LIMIT##_MIN / 3, LIMIT##_MIN, 0.5, 1, 2.5, 3.5,   \
                                     1234.75, LIMIT##_MAX, INFINITY, NAN};                                  \
    static const int classes[] = {64, 128, 128, 256, 256, 256, 256, 256, 256, 256, 512, 2};                 \
    for (int i = 0; i < 24; i++) {                                                                          \
      type x = i % 2 ? -values[i / 2] : values[i / 2], whole, wanted_whole;                                 \
      int exponent, wanted_exponent, class = classes[i / 2];                                                \
      type fraction = __builtin_frexp##suffix(x, &exponent);                                                \
      SAME(fraction, LIBRARY(frexp##suffix)(x, &wanted_exponent));                                          \
      CHECK(!isfinite(x) || exponent == wanted_exponent);                                                   \
      SAME(__builtin_ldexp##suffix(fraction, exponent), x);                                                 \
      SAME(__builtin_modf##suffix(x, &whole), LIBRARY(modf##suffix)(x, &wanted_whole));                     \
      SAME(whole, wanted_whole);                                                                            \
      SAME(__builtin_powi##suffix(x, 3), x * (x * x));                                                      \
      SAME(__builtin_powi##suffix(x, -2), 1 / (x * x));                                                     \
      SAME(__builtin_powi##suffix(x, i / 24 + 2), x * x);                                                   \
      SAME(__builtin_tan##suffix(x), LIBRARY(tan##suffix)(x));                                              \
      SAME(__builtin_fmaximum_num##suffix(x, 1), x > 1 ? x : 1);                                            \
      if (i < 18) {                                                                                         \
        CHECK(__builtin_lrint##suffix(x) == LIBRARY(lrint##suffix)(x));                                     \
        CHECK(__builtin_llround##suffix(x) == LIBRARY(llround##suffix)(x));                                 \
      }                                                                                                     \
      if (i % 2 && class != 2) class = 2048 / class;                                                        \
      CHECK(__builtin_isfpclass(x, 3) == !!(class & 3));                                                    \
      CHECK(__builtin_isfpclass(x, 0x1f8) == !!(class & 0x1f8));                                            \
      CHECK(__builtin_isfpclass(x, 0x154) == !!(class & 0x154));                                            \
      CHECK(__builtin_isfpclass(x, 0x2a8) == !!(class & 0x2a8));                                            \
      CHECK(__builtin_isfpclass(x, 0x3c0) == !!(class & 0x3c0));                                            \
    }                                                                                                       \
  }

SUITE(float, f, FLT)
SUITE(double, , DBL)
SUITE(long double, l, LDBL)

// Constrained operations see the rounding mode, and raise their exceptions even when nothing uses them.
static void check_environment(void) {
#pragma STDC FENV_ACCESS ON
  fesetround(FE_UPWARD);
  double above = 1.0 / 3.0;
  fesetround(FE_DOWNWARD);
  double below = 1.0 / 3.0;
  fesetround(FE_TONEAREST);
  CHECK(above > below);

  double zero = 0, nan = NAN;
  feclearexcept(FE_ALL_EXCEPT);
  (void)(1 / zero);
  CHECK(fetestexcept(FE_DIVBYZERO));
  CHECK(nan != 1 && !fetestexcept(FE_INVALID));
  CHECK(!(nan < 1) && fetestexcept(FE_INVALID));
}

int main(void) {
  checkf();
  check();
  checkl();
  check_environment();
  return failures != 0;
}
