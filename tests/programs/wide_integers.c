// Integers of odd and large widths agree with arithmetic done one bit at a time.
// clang-flags: -Xclang -fexperimental-max-bitint-width=1024
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct { unsigned char bit[600]; } Bits;
static int width;

static Bits add(Bits a, Bits b, int carry) {
  for (int i = 0; i < width; i++) carry += a.bit[i] + b.bit[i], a.bit[i] = carry & 1, carry >>= 1;
  return a;
}
static Bits subtract(Bits a, Bits b) {
  for (int i = 0; i < width; i++) b.bit[i] ^= 1;
  return add(a, b, 1);
}
static Bits shift(Bits a, int left, int fill) {
  Bits r = {0};
  for (int i = 0; i < width; i++) r.bit[i] = i - left < 0 ? 0 : i - left >= width ? fill : a.bit[i - left];
  return r;
}
static Bits multiply(Bits a, Bits b) {
  Bits r = {0};
  for (int i = 0; i < width; i++) if (b.bit[i]) r = add(r, shift(a, i, 0), 0);
  return r;
}
static int less(Bits a, Bits b, int is_signed) {
  for (int i = width - 1; i >= 0; i--)
    if (a.bit[i] != b.bit[i]) return is_signed && i == width - 1 ? a.bit[i] : b.bit[i];
  return 0;
}
static void check(int holds, int line) {
  if (!holds) printf("line %d fails at %d bits\n", line, width), exit(1);
}

// Runs of equal bits, so that carries travel and many values are short.
static Bits sample(void) {
  static unsigned seed = 1;
  Bits r = {0};
  seed = seed * 1664525 + 1013904223;
  int length = seed >> 30 ? width : 1 + (seed >> 8) % width, run = 2 + (seed >> 20) % 4 * 9;
  for (int i = 0, bit = seed >> 12 & 1; i < length; i++) {
    seed = seed * 1664525 + 1013904223;
    r.bit[i] = bit ^= (seed >> 16) % run == 0;
  }
  return r;
}

#define CHECK(holds) check(holds, __LINE__)
#define SAME(N, value, expected) CHECK((U##N)(value) == from##N(expected))
#define WIDTH(N)                                                                          \
  typedef unsigned _BitInt(N) U##N;                                                       \
  typedef signed _BitInt(N) S##N;                                                         \
  __attribute__((noinline)) static U##N from##N(Bits bits) {                              \
    U##N value = 0;                                                                       \
    for (int i = N - 1; i >= 0; i--) value = value << 1 | (U##N)bits.bit[i];              \
    return value;                                                                         \
  }                                                                                       \
  static void test##N(Bits x, Bits y, int amount) {                                       \
    U##N a = from##N(x), b = from##N(y) | (U##N)1;                                        \
    S##N sa = a, sb = b;                                                                  \
    y.bit[0] = 1;                                                                         \
    SAME(N, a + b, add(x, y, 0));                                                         \
    SAME(N, a - b, subtract(x, y));                                                       \
    SAME(N, a * b, multiply(x, y));                                                       \
    SAME(N, a << amount, shift(x, amount, 0));                                            \
    SAME(N, a >> amount, shift(x, -amount, 0));                                           \
    SAME(N, sa >> amount, shift(x, -amount, x.bit[N - 1]));                               \
    SAME(N, a << N / 2, shift(x, N / 2, 0));                                              \
    SAME(N, sa >> (N - 3), shift(x, 3 - N, x.bit[N - 1]));                                \
    CHECK((a < b) == less(x, y, 0) && (sa > sb) == less(y, x, 1));                        \
    volatile U##N quotient = a / b, remainder = a % b, ten = 10, eight = 8;               \
    CHECK(quotient * b + remainder == a && remainder < b && quotient <= a);               \
    CHECK(a / (U##N)10 == a / ten && a % (U##N)10 == a % ten);                            \
    CHECK(sa / (S##N)10 == sa / (S##N)ten && sa % (S##N)10 == sa % (S##N)ten);            \
    CHECK(sa / (S##N)8 == sa / (S##N)eight && sa % (S##N)8 == sa % (S##N)eight);          \
    if (sb != -1) {                                                                       \
      volatile U##N size = (sa < 0 ? -a : a) / (sb < 0 ? -b : b);                         \
      CHECK((U##N)(sa / sb) == ((sa < 0) != (sb < 0) ? -size : size));                    \
    }                                                                                     \
    /* A double holds the top 53 bits exactly, and the rest moves it by at most one place. */ \
    int dropped = N;                                                                      \
    while (dropped && !x.bit[dropped - 1]) dropped--;                                     \
    dropped = dropped > 53 ? dropped - 53 : 0;                                            \
    volatile U##N top = a >> dropped << dropped;                                          \
    volatile double exact = top, rounded = a, negative = -(S##N)(top >> 1);               \
    CHECK((U##N)exact == top && (S##N)negative == -(S##N)(top >> 1));                     \
    int up = dropped && x.bit[dropped - 1] && (x.bit[dropped] || a << (N - dropped) << 1); \
    CHECK(up ? rounded > exact && rounded - exact == (double)((U##N)1 << dropped) : rounded == exact); \
  }

#define WIDTHS(EACH) EACH(7) EACH(24) EACH(33) EACH(64) EACH(65) EACH(100) EACH(128) EACH(200) EACH(520)
WIDTHS(WIDTH)

int main(void) {
#define RUN(N) \
  width = N;   \
  for (int i = 0; i < 60; i++) test##N(sample(), sample(), i * 37 % N);
  WIDTHS(RUN)
}
