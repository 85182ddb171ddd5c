// The parts of an IEEE 754 number, and rounding. The file that includes this defines the type `Float`, and
// `PRECISION` as the bits of its significand.
#pragma once

#include "integers.h"

#if PRECISION == 24
#define MODE sf
typedef uint32_t Bits;
#elif PRECISION == 53
#define MODE df
typedef uint64_t Bits;
#elif defined __SIZEOF_INT128__
#define MODE tf
typedef __uint128_t Bits;
#else
#define MODE tf
typedef unsigned _BitInt(128) Bits;
#endif

enum {
    FRACTION_BITS = PRECISION - 1,
    EXPONENT_BITS = WIDTH(Bits) - PRECISION,
    BIAS = (1 << (EXPONENT_BITS - 1)) - 1,
    // The exponent of infinity and NaN.
    TOP_EXPONENT = 2 * BIAS + 1,
    // Where a `Number` has its leading 1. The bit above is for a carry.
    POINT = WIDTH(Bits) - 2,
    // The bits that a `Number` has below those that are kept.
    GUARD_BITS = POINT - FRACTION_BITS,
};

#define BIT(n) ((Bits)1 << (n))
#define SIGN BIT(WIDTH(Bits) - 1)
#define INFINITE ((Bits)TOP_EXPONENT << FRACTION_BITS)
#define QUIET BIT(FRACTION_BITS - 1)
#define INVALID (INFINITE | QUIET)

// The magnitude `significand * 2^(exponent - POINT)`. The lowest bit is sticky: it is set if anything was lost below it.
typedef struct {
    Bits significand;
    int exponent;
} Number;

typedef union {
    Float value;
    Bits bits;
} Pun;

static inline Bits bits_of(Float value) { return (Pun){.value = value}.bits; }
static inline Float float_of(Bits bits) { return (Pun){.bits = bits}.value; }
static inline Bits magnitude_of(Bits bits) { return bits & ~SIGN; }
static inline bool is_negative(Bits bits) { return bits >= SIGN; }
static inline bool is_nan(Bits bits) { return magnitude_of(bits) > INFINITE; }
static inline int exponent_of(Bits bits) { return (int)(magnitude_of(bits) >> FRACTION_BITS) - BIAS; }

// The result of an operation on a NaN.
static inline Bits either_nan(Bits a, Bits b) { return (is_nan(a) ? a : b) | QUIET; }

static inline Bits halve_sticky(Bits bits) { return bits >> 1 | (bits & 1); }

static inline Bits shift_sticky(Bits bits, int count) {
    if (count >= WIDTH(Bits)) return bits != 0;
    Bits kept = bits >> count;
    return kept | (kept << count != bits);
}

// Moves the leading 1 to `POINT`. The number isn't zero.
static inline void normalise(Number *number) {
    Bits significand = number->significand;
    int exponent = number->exponent;
    if (significand >= BIT(POINT + 1)) significand = halve_sticky(significand), exponent++;
    while (significand < BIT(POINT - 8)) significand <<= 8, exponent -= 8;
    while (significand < BIT(POINT)) significand <<= 1, exponent--;
    number->significand = significand;
    number->exponent = exponent;
}

// The float is finite, and not zero.
static inline void unpack(Number *number, Bits bits) {
    int exponent = exponent_of(bits);
    bool is_subnormal = exponent == -BIAS;
    number->significand = (bits & (BIT(FRACTION_BITS) - 1)) << GUARD_BITS | (is_subnormal ? 0 : BIT(POINT));
    number->exponent = exponent + is_subnormal;
    if (is_subnormal) normalise(number);
}

// Rounds to nearest, and to even in a tie, in a format that is no wider than `Float`.
__attribute__((always_inline)) static inline Bits round_to_format(Number *number, int fraction_bits, int bias) {
    if (!number->significand) return 0;
    normalise(number);
    if (number->exponent > bias) return (Bits)(2 * bias + 1) << fraction_bits;
    Bits significand = number->significand;
    // This is one short, and the leading 1 makes that up. A carry out of the rounding adds to it too.
    int exponent = number->exponent + bias - 1;
    if (exponent < 0) significand = shift_sticky(significand, -exponent), exponent = 0;
    int dropped = POINT - fraction_bits;
    significand += BIT(dropped - 1) - 1 + ((significand & BIT(dropped)) != 0);
    return ((Bits)exponent << fraction_bits) + (significand >> dropped);
}

static inline Float pack(Number *number, bool negative) {
    return float_of(round_to_format(number, FRACTION_BITS, BIAS) | (negative ? SIGN : 0));
}
