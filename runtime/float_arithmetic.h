// The four operations and the comparisons, for one format.
#include "float_format.h"

#define ROUTINE(stem, operands) JOIN(stem, MODE, operands)

PUBLIC Float ROUTINE(__add, 3)(Float x, Float y) {
    Bits a = bits_of(x), b = bits_of(y);
    if (magnitude_of(a) < magnitude_of(b)) a = bits_of(y), b = bits_of(x);
    if (is_nan(a)) return float_of(a | QUIET);
    if ((a ^ b) == SIGN) return float_of(magnitude_of(a) == INFINITE ? INVALID : 0);
    if (magnitude_of(a) == INFINITE || !magnitude_of(b)) return float_of(a);

    Number sum, smaller;
    unpack(&sum, a);
    unpack(&smaller, b);
    Bits aligned = shift_sticky(smaller.significand, sum.exponent - smaller.exponent);
    sum.significand += is_negative(a ^ b) ? -aligned : aligned;
    return pack(&sum, is_negative(a));
}

PUBLIC Float ROUTINE(__sub, 3)(Float x, Float y) { return ROUTINE(__add, 3)(x, float_of(bits_of(y) ^ SIGN)); }

PUBLIC Float ROUTINE(__mul, 3)(Float x, Float y) {
    Bits a = magnitude_of(bits_of(x)), b = magnitude_of(bits_of(y)), sign = (bits_of(x) ^ bits_of(y)) & SIGN;
    if (is_nan(a) || is_nan(b)) return float_of(either_nan(bits_of(x), bits_of(y)));
    if (a == INFINITE || b == INFINITE) return float_of(a && b ? sign | INFINITE : INVALID);
    if (!a || !b) return float_of(sign);

    Number product, factor;
    unpack(&product, a);
    unpack(&factor, b);
    Bits sum = 0;
    for (Bits rest = factor.significand >> GUARD_BITS; rest; rest >>= 1) {
        sum = halve_sticky(sum);
        if (rest & 1) sum += product.significand;
    }
    product.significand = sum;
    product.exponent += factor.exponent;
    return pack(&product, sign);
}

PUBLIC Float ROUTINE(__div, 3)(Float x, Float y) {
    Bits a = magnitude_of(bits_of(x)), b = magnitude_of(bits_of(y)), sign = (bits_of(x) ^ bits_of(y)) & SIGN;
    if (is_nan(a) || is_nan(b)) return float_of(either_nan(bits_of(x), bits_of(y)));
    if (a == INFINITE || !b) return float_of(a == b ? INVALID : sign | INFINITE);
    if (b == INFINITE || !a) return float_of(sign);

    Number quotient, divisor;
    unpack(&quotient, a);
    unpack(&divisor, b);
    Bits remainder = quotient.significand, digits = 0;
    // The first digit may be 0, and rounding needs one more than the precision.
    enum { DIGITS = PRECISION + 2 };
    for (int i = 0; i < DIGITS; i++) {
        if (remainder >= divisor.significand) remainder -= divisor.significand, digits |= 1;
        remainder <<= 1;
        digits <<= 1;
    }
    quotient.significand = digits << (POINT - DIGITS) | (remainder != 0);
    quotient.exponent -= divisor.exponent;
    return pack(&quotient, sign);
}

PUBLIC int ROUTINE(__unord, 2)(Float x, Float y) { return is_nan(bits_of(x)) || is_nan(bits_of(y)); }

// Below, at or above 0, as `x` is below, equal to or above `y`. If either is a NaN, it is 1.
PUBLIC int ROUTINE(__le, 2)(Float x, Float y) {
    Bits a = bits_of(x), b = bits_of(y);
    if (is_nan(a) || is_nan(b)) return 1;
    if (a == b || !magnitude_of(a | b)) return 0;
    // Once either is negative, the order of the bits is the reverse of the order of the numbers.
    return (a < b) != is_negative(a | b) ? -1 : 1;
}

PUBLIC int ROUTINE(__lt, 2)(Float x, Float y) { return ROUTINE(__le, 2)(x, y); }
PUBLIC int ROUTINE(__eq, 2)(Float x, Float y) { return ROUTINE(__le, 2)(x, y); }
PUBLIC int ROUTINE(__ne, 2)(Float x, Float y) { return ROUTINE(__le, 2)(x, y); }

// For these, a NaN gives -1.
PUBLIC int ROUTINE(__ge, 2)(Float x, Float y) { return -ROUTINE(__le, 2)(y, x); }
PUBLIC int ROUTINE(__gt, 2)(Float x, Float y) { return -ROUTINE(__le, 2)(y, x); }

PUBLIC Float ROUTINE(__powi, 2)(Float base, int exponent) {
    Float power = 1;
    for (unsigned rest = exponent < 0 ? -(unsigned)exponent : (unsigned)exponent; rest; rest >>= 1) {
        if (rest & 1) power *= base;
        base *= base;
    }
    return exponent < 0 ? 1 / power : power;
}
