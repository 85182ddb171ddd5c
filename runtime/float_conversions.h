// Conversions between one format and the integers, and between it and the narrower formats.
#include "float_format.h"

// A float that is out of the integer's range gives some value, as C allows.
#define INTEGER_CONVERSIONS(mode, Unsigned, Signed)                                                    \
    static Float from_##mode(Unsigned magnitude, bool negative) {                                      \
        int exponent = POINT;                                                                          \
        for (; magnitude != (Bits)magnitude; exponent++) magnitude = magnitude >> 1 | (magnitude & 1); \
        return pack(&(Number){magnitude, exponent}, negative);                                         \
    }                                                                                                  \
    PUBLIC Float JOIN(__floatun, mode, MODE)(Unsigned a) { return from_##mode(a, false); }             \
    PUBLIC Float JOIN(__float, mode, MODE)(Signed a) {                                                 \
        return from_##mode(a < 0 ? -(Unsigned)a : (Unsigned)a, a < 0);                                 \
    }                                                                                                  \
    PUBLIC Unsigned JOIN(__fixuns, MODE, mode)(Float x) {                                              \
        int exponent = exponent_of(bits_of(x));                                                        \
        if (exponent < 0 || exponent >= WIDTH(Unsigned)) return 0;                                     \
        Bits significand = (bits_of(x) & (BIT(FRACTION_BITS) - 1)) | BIT(FRACTION_BITS);               \
        int up = exponent - FRACTION_BITS;                                                             \
        Unsigned magnitude = up > 0 ? (Unsigned)significand << up : (Unsigned)(significand >> -up);    \
        return is_negative(bits_of(x)) ? -magnitude : magnitude;                                       \
    }                                                                                                  \
    PUBLIC Signed JOIN(__fix, MODE, mode)(Float x) { return JOIN(__fixuns, MODE, mode)(x); }

EACH_WIDTH_FROM_32(INTEGER_CONVERSIONS)

// The magnitude of a narrower format as a `Float`.
__attribute__((always_inline)) static inline Float extend(Bits magnitude, bool negative, int fraction_bits, int bias) {
    int exponent = magnitude >> fraction_bits;
    Bits fraction = magnitude & (BIT(fraction_bits) - 1);
    if (exponent == 2 * bias + 1) {
        Bits payload = fraction ? QUIET | fraction << (FRACTION_BITS - fraction_bits) : 0;
        return float_of((negative ? SIGN : 0) | INFINITE | payload);
    }
    Bits significand = exponent ? fraction | BIT(fraction_bits) : fraction;
    return pack(&(Number){significand << (POINT - fraction_bits), (exponent ? exponent : 1) - bias}, negative);
}

// The magnitude of a `Float` in a narrower format.
__attribute__((always_inline)) static inline Bits narrow(Bits magnitude, int fraction_bits, int bias) {
    if (magnitude >= INFINITE) {
        Bits payload = is_nan(magnitude) ? (magnitude | QUIET) - INFINITE : 0;
        return (Bits)(2 * bias + 1) << fraction_bits | payload >> (FRACTION_BITS - fraction_bits);
    }
    if (!magnitude) return 0;
    Number number;
    unpack(&number, magnitude);
    return round_to_format(&number, fraction_bits, bias);
}

#define FLOAT_CONVERSIONS(mode, Narrow, Unsigned, fraction_bits, bias)                              \
    typedef union {                                                                                 \
        Narrow value;                                                                               \
        Unsigned bits;                                                                              \
    } Pun_##mode;                                                                                   \
    static const Unsigned SIGN_##mode = (Unsigned)1 << (WIDTH(Unsigned) - 1);                       \
    PUBLIC Float JOIN(__extend##mode, MODE, 2)(Narrow x) {                                          \
        Unsigned bits = (Pun_##mode){.value = x}.bits;                                              \
        return extend(bits & (SIGN_##mode - 1), bits >= SIGN_##mode, fraction_bits, bias);          \
    }                                                                                               \
    PUBLIC Narrow JOIN(__trunc, MODE, mode##2)(Float x) {                                           \
        Unsigned magnitude = narrow(magnitude_of(bits_of(x)), fraction_bits, bias);                 \
        return (Pun_##mode){.bits = magnitude | (is_negative(bits_of(x)) ? SIGN_##mode : 0)}.value; \
    }

#ifdef __FLT16_MANT_DIG__
FLOAT_CONVERSIONS(hf, _Float16, uint16_t, 10, 15)
#endif
#if PRECISION > 24
FLOAT_CONVERSIONS(sf, float, uint32_t, 23, 127)
#endif
#if PRECISION > 53
FLOAT_CONVERSIONS(df, double, uint64_t, 52, 1023)
#endif
