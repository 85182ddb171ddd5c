/* Clang compiles this with OURS defined, and the C compiler without. Each half calls the other's functions. */
#include <stdarg.h>
#include <stdint.h>

#ifdef OURS
#define OWN(name) our_##name
#define OTHER(name) their_##name
#else
#define OWN(name) their_##name
#define OTHER(name) our_##name
#endif

#ifdef HAS_VECTORS
#define VECTORS(X) X(vector, int32_t __attribute__((vector_size(16))))
#else
#define VECTORS(X)
#endif

#ifdef WITHOUT_COMPLEX
#define COMPLEX(X, name, T) X(name, struct { T m[2]; })
#else
#define COMPLEX(X, name, T) X(name, _Complex T)
#endif

/* Conventions tell these apart by their sizes, and by whether their members are floats. None has padding. */
#define PLAIN_TYPES(X) \
  X(three_bytes, struct { char m[3]; }) \
  X(two_words, struct { intptr_t m[2]; }) \
  X(five_words, struct { intptr_t m[5]; }) \
  X(forty_words, struct { intptr_t m[40]; }) \
  X(three_floats, struct { float m[3]; }) \
  X(four_doubles, struct { double m[4]; }) \
  X(integer_and_double, struct { int64_t m; double n; }) \
  COMPLEX(X, complex_float, float) \
  COMPLEX(X, complex_double, double) \
  VECTORS(X)
#define TYPES(X) PLAIN_TYPES(X) COMPLEX(X, complex_long_double, long double)

/* The scalars before the aggregates leave all of the registers, an odd number of them, and hardly any. */
#define FEW(X) X(int32_t, i0, 10) X(float, f0, 0.5f)
#define MANY(X) \
  FEW(X) X(int32_t, i1, 11) X(int32_t, i2, 12) X(int32_t, i3, 13) X(int32_t, i4, 14) X(double, f1, 1.5) \
  X(double, f2, 2.5) X(double, f3, 3.5) X(double, f4, 4.5) X(double, f5, 5.5) X(double, f6, 6.5)
#define NONE(X)
#define PARAMETER(T, name, value) T name,
#define ARGUMENT(T, name, value) value,
#define HAS_ARRIVED(T, name, value) && name == value

extern int scalars_arrive;

/* A callee is passed the first three of `sent`, and returns the fourth. */
#define FIXED(T, SCALARS) \
  T OTHER(callee_##T##_##SCALARS)(SCALARS(PARAMETER) T, T, int32_t, float, T); \
  T OWN(callee_##T##_##SCALARS)(SCALARS(PARAMETER) T a, T b, int32_t between, float single, T c) { \
    scalars_arrive = between == 77 && single == 8.25f SCALARS(HAS_ARRIVED); \
    received_##T[0] = a, received_##T[1] = b, received_##T[2] = c; \
    return sent_##T[3]; \
  } \
  void OWN(caller_##T##_##SCALARS)(void) { \
    T *sent = sent_##T; \
    received_##T[3] = OTHER(callee_##T##_##SCALARS)(SCALARS(ARGUMENT) sent[0], sent[1], 77, 8.25f, sent[2]); \
  }

#define VARIADIC(T) \
  T OTHER(callee_##T##_UNNAMED)(int32_t, ...); \
  T OWN(callee_##T##_UNNAMED)(int32_t first, ...) { \
    va_list list; \
    va_start(list, first); \
    for (int i = 0; i < 3; i++) received_##T[i] = va_arg(list, T); \
    scalars_arrive = first == 10 && va_arg(list, int32_t) == 77; \
    va_end(list); \
    return sent_##T[3]; \
  } \
  void OWN(caller_##T##_UNNAMED)(void) { \
    received_##T[3] = OTHER(callee_##T##_UNNAMED)(10, sent_##T[0], sent_##T[1], sent_##T[2], 77); \
  }

#define FUNCTIONS(T, ...) \
  typedef __VA_ARGS__ T; \
  extern T sent_##T[4], received_##T[4]; \
  FIXED(T, NONE) FIXED(T, FEW) FIXED(T, MANY) VARIADIC(T)
TYPES(FUNCTIONS)

#ifndef OURS
int scalars_arrive;
#define VARIABLES(T, ...) T sent_##T[4], received_##T[4];
TYPES(VARIABLES)

static void check(const char *direction, const char *type, const char *place, void (*caller)(void), void *sent,
                  void *received, size_t size) {
  testing("a call %s C that passes `%s` %s", direction, type, place);
  int is_long = sent == sent_complex_long_double;
  /* These bytes make ordinary numbers of every format but the longest, which may also have padding. */
  for (size_t i = 0; i < 4 * size; i++) ((char *)sent)[i] = 0x20 + i % 61;
  for (int i = 0; is_long && i < 8; i++) ((long double *)sent)[i] = (i + 1) / 7.0L;
  memset(received, 0, 4 * size);
  scalars_arrive = 0;
  caller();
  for (int i = 0; i < 4; i++) {
    long double *wanted = (long double *)sent + 2 * i, *found = (long double *)received + 2 * i;
    int differs = is_long ? wanted[0] != found[0] || wanted[1] != found[1]
                          : memcmp((char *)sent + i * size, (char *)received + i * size, size);
    if (differs) fail(i < 3 ? "aggregate %d doesn't arrive" : "the result doesn't arrive", i + 1);
  }
  if (!scalars_arrive) fail("a scalar beside them doesn't arrive");
}

static void test(void) {
#define CHECK_BOTH(T, text, SCALARS, place) \
  extern void our_caller_##T##_##SCALARS(void); \
  check("to", text, place, our_caller_##T##_##SCALARS, sent_##T, received_##T, sizeof(T)); \
  check("from", text, place, their_caller_##T##_##SCALARS, sent_##T, received_##T, sizeof(T));
#define CHECK(T, ...) \
  CHECK_BOTH(T, #__VA_ARGS__, NONE, "first") \
  CHECK_BOTH(T, #__VA_ARGS__, FEW, "after two scalars") \
  CHECK_BOTH(T, #__VA_ARGS__, MANY, "after twelve scalars") \
  CHECK_BOTH(T, #__VA_ARGS__, UNNAMED, "as unnamed arguments")
  TYPES(CHECK)
}
#endif
