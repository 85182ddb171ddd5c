/* Each of OPERATIONS names one of the two CHECK macros here, then a routine, then what C computes instead. */
#include <float.h>

typedef int32_t i32;
typedef uint32_t u32;
typedef int64_t i64;
typedef uint64_t u64;
#ifdef __SIZEOF_INT128__
typedef __int128 i128;
typedef unsigned __int128 u128, widest;
#else
typedef uint64_t widest;
#endif

#define f16 _Float16
typedef float f32;
typedef double f64;
typedef long double f80;
#define MATH_f32(stem) __builtin_##stem##f
#define MATH_f64(stem) __builtin_##stem
#define MATH_f80(stem) __builtin_##stem##l
#if LDBL_MANT_DIG == 113
#define f128 long double
#define MATH_f128(stem) __builtin_##stem##l
#else
#define f128 __float128
#define MATH_f128(stem) ({ extern f128 stem##f128(); stem##f128; })
#endif

/* Some of the large numbers fit an unsigned integer but not a signed one. */
#define SAMPLES 16
static const volatile double reals[SAMPLES] = {
    0, 1, -1, 7, -7.5, 2.5, 0.3, 1000003.25, -1e9, 3e9, 1e15, -1e15, 1.4e19, -1e30, 2.5e38, __builtin_nan("")};
static const volatile int32_t integers[SAMPLES] = {0, 1, -1, 2, 3, 7, -7, 100, -1000003, 1, -3, 5, -77, 9001, 12345, -999};

static widest integer(int index) {
  widest large = (widest)0x9e3779b97f4a7c15u * 0x1234567fedcba987u;
  return index < 9 ? (widest)integers[index] : integers[index] * (large >> index % 4 * 7);
}

#define SAMPLE(T, index) ((T)0.5 != 0 ? (T)reals[(index) % SAMPLES] : (T)integer((index) % SAMPLES))

static void mismatch(int count, long double a, long double b, long double found, long double wanted) {
  if (count == 1) fail("for %.20Lg it gives %.20Lg, not %.20Lg", a, found, wanted);
  fail("for %.20Lg and %.20Lg it gives %.20Lg, not %.20Lg", a, b, found, wanted);
}

#define CHECK_VALUES(name, count, From, To, condition, expression) \
  testing("the operation that `" #name "` stands for"); \
  for (int i = 0; i < (count == 1 ? SAMPLES : SAMPLES * SAMPLES); i++) { \
    extern void test_##name(const From *, const From *, const From *, To *); \
    From a = SAMPLE(From, i), b = SAMPLE(From, i / SAMPLES), c = SAMPLE(From, i / 3); \
    if (!(condition)) continue; \
    To wanted = expression, found; \
    test_##name(&a, &b, &c, &found); \
    if (found != wanted && (found == found || wanted == wanted)) mismatch(count, a, b, found, wanted); \
  }

/* Only `memmove` gets ranges that overlap, in both directions. */
#define EXPECT_memcpy(CHECK) CHECK(0, 200, memcpy(wanted, wanted + 200, 100))
#define EXPECT_memmove(CHECK) CHECK(3, 0, memmove(wanted + 3, wanted, 100)) CHECK(0, 3, memmove(wanted, wanted + 3, 100))
#define EXPECT_memset(CHECK) CHECK(0, 200, memset(wanted, wanted[200], 100))

#define CHECK_BYTES(to, from, expression) \
  for (int i = 0; i < sizeof found; i++) found[i] = wanted[i] = 7 * i + 1; \
  expression; \
  function(found + to, found + from, 100); \
  if (memcmp(found, wanted, sizeof found) != 0) fail("it leaves the wrong bytes");

#define CHECK_MEMORY(name, expectations) \
  testing("the operation that `" #name "` stands for"); \
  { \
    extern void test_##name(void *, const void *, int32_t); \
    void (*function)(void *, const void *, int32_t) = test_##name; \
    unsigned char found[400], wanted[400]; \
    expectations(CHECK_BYTES) \
  }

static void test(void) {
#define CHECK(kind, ...) kind(__VA_ARGS__)
  OPERATIONS(CHECK)
}
