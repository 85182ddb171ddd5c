// Operations for which the targets have instructions, but which large programs seldom contain.
// clang-flags: -fno-math-errno
#include <math.h>
#include <stdint.h>

#include "check.h"

// A value that clang can't see.
#define HIDDEN(T, value) ({ volatile T hidden = (value); hidden; })
#define U32(value) HIDDEN(uint32_t, value)
#define U64(value) HIDDEN(uint64_t, value)

static void check_bits(void) {
  CHECK(__builtin_rotateleft32(U32(0x12345678), U32(36)) == U32(0x23456781));
  CHECK(__builtin_rotateright32(U32(0x12345678), U32(4)) == U32(0x81234567));
  CHECK(__builtin_rotateleft64(U64(0x123456789abcdef0), U32(8)) == U64(0x3456789abcdef012));
  CHECK(__builtin_rotateright64(U64(0x123456789abcdef0), U32(8)) == U64(0xf0123456789abcde));
  CHECK(__builtin_rotateright32(U32(0x12345678), 12) == U32(0x67812345));
  CHECK(__builtin_rotateright64(U64(0x123456789abcdef0), 12) == U64(0xef0123456789abcd));
  CHECK((U32(0x12345678) << 8 | U32(0x9abcdef0) >> 24) == U32(0x3456789a));
  CHECK(__builtin_clz(~U32(0xfff00001)) == U32(12));
  CHECK(__builtin_ctzll(U64(0x8000000000)) == U32(39) && 63 - __builtin_clzll(U64(0x8000000001)) == U32(39));
  CHECK(__builtin_popcountll(U64(0xf00000000000000f)) == U32(8));
  CHECK(((U32(0x12345678) & ~0xff00) | (U32(0x1ab) & 0xff) << 8) == U32(0x1234ab78));
  CHECK((U64(0x10000000000) >> U32(40) & 1) && !(U32(0x10) & 1u << U32(5)));
  CHECK((int64_t)(int32_t)(U32(0x80000010) >> 4) == U64(0x8000001));
}

#define UPDATE(name, T, op, operand) NOINLINE void name(T *p, T x) { *p op operand; }
UPDATE(xor16, uint16_t, ^=, x)
UPDATE(xor64, uint64_t, ^=, x)
UPDATE(flip64, uint64_t, ^=, 5)
UPDATE(set64, uint64_t, |=, 0x30)

static void check_updates(void) {
  uint16_t half = 0xff00;
  uint64_t wide = 0xff00000000;
  xor16(&half, 0x0ff0), xor64(&wide, 0x0ff0000000), flip64(&wide, 0), set64(&wide, 0);
  CHECK(half == 0xf0f0 && wide == 0xf0f0000035);
}

#define ATOMICS(T) \
  { \
    static T cell; \
    __atomic_store_n(&cell, 0x36, __ATOMIC_SEQ_CST); \
    CHECK(__atomic_fetch_and(&cell, 0x1f, __ATOMIC_SEQ_CST) == 0x36); \
    CHECK(__atomic_fetch_or(&cell, 0x41, __ATOMIC_SEQ_CST) == 0x16); \
    CHECK(__atomic_fetch_xor(&cell, 0x03, __ATOMIC_SEQ_CST) == 0x57); \
    CHECK(__atomic_fetch_min(&cell, -2, __ATOMIC_SEQ_CST) == 0x54); \
    CHECK(__atomic_fetch_max(&cell, 7, __ATOMIC_SEQ_CST) == ((T)-2 < 0 ? -2 : 0x54)); \
    CHECK(__atomic_exchange_n(&cell, 9, __ATOMIC_SEQ_CST) == ((T)-2 < 0 ? 7 : 0x54)); \
    CHECK(__atomic_load_n(&cell, __ATOMIC_RELAXED) == 9); \
  }

static void check_atomics(void) {
  ATOMICS(int8_t) ATOMICS(uint16_t) ATOMICS(int32_t) ATOMICS(uint32_t) ATOMICS(long) ATOMICS(unsigned long)
}

#define FLOATS(T, suffix) \
  CHECK(sqrt##suffix(HIDDEN(T, 6.25)) == HIDDEN(T, 2.5) && ceil##suffix(HIDDEN(T, -2.5)) == HIDDEN(T, -2)); \
  CHECK(fma##suffix(HIDDEN(T, 1.5), HIDDEN(T, 4), HIDDEN(T, 1)) == HIDDEN(T, 7)); \
  CHECK((uint64_t)HIDDEN(T, 0x1p63) == U64(1ull << 63)); \
  CHECK((float)HIDDEN(T, 1.5) == HIDDEN(float, 1.5) && (double)HIDDEN(T, 1.5) == HIDDEN(double, 1.5)); \
  CHECK((T)HIDDEN(float, 1.5) + (T)HIDDEN(double, 2) == HIDDEN(T, 3.5));

static void check_floats(void) {
  FLOATS(float, f) FLOATS(double, ) FLOATS(long double, l)
#ifdef __SIZEOF_FLOAT128__
  __float128 x = HIDDEN(__float128, -2.5), y = HIDDEN(__float128, 4);
  CHECK(-x == 2.5 && __builtin_fabsf128(x) == HIDDEN(__float128, 2.5));
  CHECK(__builtin_copysignf128(y, x) == -4 && (U32(1) ? x : y) == -2.5);
#endif
}

#define VECTOR(T, lanes) T __attribute__((vector_size(sizeof(T) * lanes)))

// The operation on whole vectors, against the same on each lane.
#define LANEWISE(T, lanes, whole, each) \
  { \
    VECTOR(T, lanes) first, second; \
    for (int i = 0; i < lanes; i++) first[i] = (T)(i * 77 - 100), second[i] = (T)(54 - i * i); \
    VECTOR(T, lanes) x = HIDDEN(VECTOR(T, lanes), first), y = HIDDEN(VECTOR(T, lanes), second); \
    int n = U32(3); \
    volatile __typeof__(whole) result = whole; \
    for (int i = 0; i < lanes; i++) { \
      T a = HIDDEN(T, first[i]), b = HIDDEN(T, second[i]); \
      CHECK(result[i] == (__typeof__(result[i]))(each)); \
    } \
  }
#define ALIKE(T, lanes, op) LANEWISE(T, lanes, x op, a op)
#define COMPARED(T, lanes, op) LANEWISE(T, lanes, x op y, -(a op b))
#define CONVERTED(T, U, lanes) LANEWISE(T, lanes, __builtin_convertvector(x, VECTOR(U, lanes)), a)
#define REALS(T, lanes, suffix) \
  COMPARED(T, lanes, ==) COMPARED(T, lanes, !=) COMPARED(T, lanes, <) COMPARED(T, lanes, <=) \
  LANEWISE(T, lanes, __builtin_elementwise_sqrt(x * x), fabs##suffix(a))

static void check_vectors(void) {
  REALS(float, 4, f) REALS(double, 2, )
  COMPARED(uint8_t, 16, <=) COMPARED(uint16_t, 8, <=)
  ALIKE(int16_t, 8, >> 3) ALIKE(int16_t, 8, >> (int16_t)n) ALIKE(uint16_t, 8, << (uint16_t)n)
  ALIKE(int32_t, 4, >> n) ALIKE(int64_t, 2, >> 63) ALIKE(uint64_t, 2, << (uint64_t)n)
  LANEWISE(uint16_t, 8, __builtin_elementwise_min(x, y), a < b ? a : b)
  LANEWISE(uint16_t, 8, __builtin_elementwise_max(x, y), a > b ? a : b)
  LANEWISE(int8_t, 16, __builtin_elementwise_abs(x), abs(a))
  LANEWISE(int32_t, 4, U32(1) ? x : y, a)
  CONVERTED(float, int32_t, 4) CONVERTED(float, double, 4) CONVERTED(double, float, 2) CONVERTED(double, float, 4)
}

int main(void) {
  check_bits(), check_updates(), check_atomics(), check_floats(), check_vectors();
}
