// Each comparison of each type, in each way that it can be given operands and be used.
// The values of a type are listed in rising order, so their positions say how they compare.
#include <math.h>
#include <stdint.h>

#include "check.h"

enum { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8, COUNT = 5 };

static int relation(int i, int j) {
  static const char by_distance[] = {LESS, LESS, LESS, LESS, EQUAL, GREATER, GREATER, GREATER, GREATER};
  return by_distance[i - j + COUNT - 1];
}

static volatile int taken;

// Six uses of one test, which must all agree with `holds`.
#define USES(name, T, test) \
  NOINLINE int name##_set(T a, T b) { return test; } \
  NOINLINE void name##_branch(T a, T b) { if (test) taken = 1; } \
  NOINLINE int name##_word(T a, T b, int x, int y) { return test ? x : y; } \
  NOINLINE int name##_or_zero(T a, T b, int x) { return test ? x : 0; } \
  NOINLINE float name##_single(T a, T b, float x, float y) { return test ? x : y; } \
  NOINLINE double name##_double(T a, T b, double x, double y) { return test ? x : y; } \
  static NOINLINE void name(T a, T b, int holds) { \
    taken = 0; \
    name##_branch(a, b); \
    int votes = taken + name##_set(a, b) + name##_word(a, b, 1, 0) + name##_or_zero(a, b, 1) + \
                (int)name##_single(a, b, 1, 0) + (int)name##_double(a, b, 1, 0); \
    if (votes != (holds ? 6 : 0)) CHECK(!#name); \
  }

#define INTEGER_TESTS(EACH, ...) \
  EACH(eq, ==, EQUAL, __VA_ARGS__) EACH(ne, !=, LESS | GREATER, __VA_ARGS__) \
  EACH(lt, <, LESS, __VA_ARGS__) EACH(le, <=, LESS | EQUAL, __VA_ARGS__) \
  EACH(gt, >, GREATER, __VA_ARGS__) EACH(ge, >=, GREATER | EQUAL, __VA_ARGS__)

#define DEFINE_INTEGER(name, op, mask, T, constant) \
  USES(T##_##name, T, a op b) \
  NOINLINE int T##_##name##_memory(const T *p, T b) { return *p op b; } \
  NOINLINE int T##_##name##_constant(T a) { return a op(T) constant; } \
  NOINLINE int T##_##name##_both(const T *p) { return *p op(T) constant; }

#define RUN_INTEGER(name, op, mask, T, constant) \
  for (int i = 0; i < COUNT; i++) { \
    for (int j = 0; j < COUNT; j++) { \
      T##_##name(values[i], values[j], relation(i, j) & (mask)); \
      CHECK(T##_##name##_memory(&values[i], values[j]) == !!(relation(i, j) & (mask))); \
    } \
    CHECK(T##_##name##_constant(values[i]) == !!(relation(i, 2) & (mask))); \
    CHECK(T##_##name##_both(&values[i]) == !!(relation(i, 2) & (mask))); \
  }

#define INTEGER(T, least, constant, most) \
  INTEGER_TESTS(DEFINE_INTEGER, T, constant) \
  static void check_##T(void) { \
    static T values[COUNT] = {least, constant - 1, constant, constant + 1, most}; \
    INTEGER_TESTS(RUN_INTEGER, T, constant) \
  }

INTEGER(int8_t, INT8_MIN, -9, INT8_MAX)
INTEGER(uint8_t, 0, 200, UINT8_MAX)
INTEGER(int16_t, INT16_MIN, 9, INT16_MAX)
INTEGER(uint16_t, 0, 40000, UINT16_MAX)
INTEGER(int32_t, INT32_MIN, -9, INT32_MAX)
INTEGER(uint32_t, 0, 9, UINT32_MAX)
INTEGER(int64_t, INT64_MIN, 0, INT64_MAX)
INTEGER(uint64_t, 0, 9, UINT64_MAX)

#define BOTH_WAYS(EACH, T, name, test, mask) EACH(T##_##name, T, test, mask) EACH(T##_not_##name, T, !test, ~(mask))
#define FLOAT_TESTS(EACH, T) \
  BOTH_WAYS(EACH, T, eq, (a == b), EQUAL) BOTH_WAYS(EACH, T, lt, (a < b), LESS) \
  BOTH_WAYS(EACH, T, le, (a <= b), LESS | EQUAL) BOTH_WAYS(EACH, T, gt, (a > b), GREATER) \
  BOTH_WAYS(EACH, T, ge, (a >= b), GREATER | EQUAL) \
  BOTH_WAYS(EACH, T, differ, islessgreater(a, b), LESS | GREATER) \
  BOTH_WAYS(EACH, T, unordered, isunordered(a, b), UNORDERED)

#define DEFINE_FLOAT(name, T, test, mask) USES(name, T, test)
#define RUN_FLOAT(name, T, test, mask) name(values[i], values[j], found & (mask));

#define FLOAT(T) \
  FLOAT_TESTS(DEFINE_FLOAT, T) \
  static void check_##T(void) { \
    static T values[COUNT + 1] = {-INFINITY, -1.5, 0, 1.5, INFINITY, NAN}; \
    for (int i = 0; i <= COUNT; i++) \
      for (int j = 0; j <= COUNT; j++) { \
        int found = i == COUNT || j == COUNT ? UNORDERED : relation(i, j); \
        FLOAT_TESTS(RUN_FLOAT, T) \
      } \
  }

typedef long double widest;
FLOAT(float)
FLOAT(double)
FLOAT(widest)

int main(void) {
  check_int8_t(), check_uint8_t(), check_int16_t(), check_uint16_t();
  check_int32_t(), check_uint32_t(), check_int64_t(), check_uint64_t();
  check_float(), check_double(), check_widest();
}
