// The functions of <math.h> whose results are exact or correctly rounded, for one type. The file that includes this
// defines `SUFFIX`, which ends their names. None of them sets `errno`.
#include "float_format.h"

#define MATH(stem) JOIN(stem, SUFFIX, )

PUBLIC Float MATH(fabs)(Float x) { return float_of(magnitude_of(bits_of(x))); }
PUBLIC Float MATH(copysign)(Float x, Float y) { return float_of(magnitude_of(bits_of(x)) | (bits_of(y) & SIGN)); }

// The order of numbers that aren't NaNs, in which -0 is below +0.
static bool is_below(Float x, Float y) { return (bits_of(x) < bits_of(y)) != is_negative(bits_of(x) | bits_of(y)); }

PUBLIC Float MATH(fmin)(Float x, Float y) {
    return is_nan(bits_of(y)) || (!is_nan(bits_of(x)) && is_below(x, y)) ? x : y;
}
PUBLIC Float MATH(fmax)(Float x, Float y) {
    return is_nan(bits_of(y)) || (!is_nan(bits_of(x)) && is_below(y, x)) ? x : y;
}

static Float nan_or(Float x, Float y, Float usual) {
    return is_nan(bits_of(x)) || is_nan(bits_of(y)) ? float_of(either_nan(bits_of(x), bits_of(y))) : usual;
}

PUBLIC Float MATH(fminimum)(Float x, Float y) { return nan_or(x, y, is_below(x, y) ? x : y); }
PUBLIC Float MATH(fmaximum)(Float x, Float y) { return nan_or(x, y, is_below(y, x) ? x : y); }

typedef enum { TOWARDS_ZERO, AWAY_FROM_ZERO, TIES_AWAY, TIES_TO_EVEN } Rounding;

static Float to_integer(Float x, Rounding rounding) {
    Bits bits = bits_of(x), magnitude = magnitude_of(bits);
    int exponent = exponent_of(bits);
    if (exponent >= FRACTION_BITS) return float_of(is_nan(bits) ? bits | QUIET : bits);

    // These are differences between the bits of floats. Below 1, that is the bits of a float itself.
    Bits unit = exponent < 0 ? (Bits)BIAS << FRACTION_BITS : BIT(FRACTION_BITS - exponent);
    Bits half = exponent < 0 ? (Bits)(BIAS - 1) << FRACTION_BITS : unit >> 1;
    Bits fraction = exponent < 0 ? magnitude : magnitude & (unit - 1);
    bool is_odd = (magnitude - fraction) & unit;
    bool grows = rounding == AWAY_FROM_ZERO ? fraction != 0
                 : rounding == TOWARDS_ZERO
                     ? false
                     : fraction > half || (fraction == half && (rounding == TIES_AWAY || is_odd));
    return float_of(bits - fraction + (grows ? unit : 0));
}

PUBLIC Float MATH(trunc)(Float x) { return to_integer(x, TOWARDS_ZERO); }
PUBLIC Float MATH(floor)(Float x) { return to_integer(x, is_negative(bits_of(x)) ? AWAY_FROM_ZERO : TOWARDS_ZERO); }
PUBLIC Float MATH(ceil)(Float x) { return to_integer(x, is_negative(bits_of(x)) ? TOWARDS_ZERO : AWAY_FROM_ZERO); }
PUBLIC Float MATH(round)(Float x) { return to_integer(x, TIES_AWAY); }
PUBLIC Float MATH(roundeven)(Float x) { return to_integer(x, TIES_TO_EVEN); }
PUBLIC Float MATH(rint)(Float x) { return to_integer(x, TIES_TO_EVEN); }
PUBLIC Float MATH(nearbyint)(Float x) { return to_integer(x, TIES_TO_EVEN); }

static bool is_zero_or_special(Bits bits) { return magnitude_of(bits) - 1 >= INFINITE - 1; }

PUBLIC Float MATH(ldexp)(Float x, int power) {
    if (is_zero_or_special(bits_of(x))) return nan_or(x, x, x);
    // A larger power gives the same result, and could overflow the sum.
    const int enough = TOP_EXPONENT + PRECISION;
    Number number;
    unpack(&number, bits_of(x));
    number.exponent += power > enough ? enough : power < -enough ? -enough : power;
    return pack(&number, is_negative(bits_of(x)));
}

PUBLIC Float MATH(frexp)(Float x, int *power) {
    *power = 0;
    if (is_zero_or_special(bits_of(x))) return nan_or(x, x, x);
    Number number;
    unpack(&number, bits_of(x));
    *power = number.exponent + 1;
    number.exponent = -1;
    return pack(&number, is_negative(bits_of(x)));
}

PUBLIC Float MATH(fmod)(Float x, Float y) {
    Bits a = magnitude_of(bits_of(x)), b = magnitude_of(bits_of(y));
    if (a >= INFINITE || is_nan(b) || !b) return nan_or(x, y, float_of(INVALID));
    if (a < b) return x;
    Number remainder, divisor;
    unpack(&remainder, a);
    unpack(&divisor, b);
    for (;; remainder.exponent--, remainder.significand <<= 1) {
        if (remainder.significand >= divisor.significand) remainder.significand -= divisor.significand;
        if (remainder.exponent == divisor.exponent) return pack(&remainder, is_negative(bits_of(x)));
    }
}

// The schoolbook method, a bit at a time. The remainder is doubled at each step, so that it keeps its scale.
PUBLIC Float MATH(sqrt)(Float x) {
    Bits bits = bits_of(x);
    if (!magnitude_of(bits) || bits == INFINITE) return x;
    if (bits > INFINITE) return nan_or(x, x, float_of(INVALID));
    Number number;
    unpack(&number, bits);
    // The remainder stays below 8, for which it needs two bits above its leading 1.
    Bits remainder = number.significand >> (number.exponent & 1 ? 0 : 1), root = 0;
    for (Bits digit = BIT(POINT - 1); digit >= BIT(GUARD_BITS - 2); digit >>= 1) {
        Bits trial = 2 * root + digit;
        if (remainder >= trial) remainder -= trial, root += digit;
        remainder <<= 1;
    }
    return pack(&(Number){root << 1 | (remainder != 0), number.exponent >> 1}, false);
}
