// Products and quotients of complex numbers, with the infinite results that Annex G of the C standard asks for. The
// file that includes this defines `COMPLEX_MODE`, the letters for the type in the routines' names.
#include "float_format.h"

static bool is_infinite(Float x) { return magnitude_of(bits_of(x)) == INFINITE; }
static bool is_finite(Float x) { return magnitude_of(bits_of(x)) < INFINITE; }
static Float with_sign_of(Float sign, Float magnitude) { return float_of(bits_of(magnitude) | (bits_of(sign) & SIGN)); }

// What a part of an infinite number tells of its direction.
static Float direction(Float part) { return with_sign_of(part, is_infinite(part) ? 1 : 0); }
static Float without_nan(Float part) { return is_nan(bits_of(part)) ? with_sign_of(part, 0) : part; }

// (a + bi) * (c + di)
PUBLIC _Complex Float JOIN(__mul, COMPLEX_MODE, 3)(Float a, Float b, Float c, Float d) {
    Float real = a * c - b * d, imaginary = a * d + b * c;
    if (!is_nan(bits_of(real)) || !is_nan(bits_of(imaginary))) return __builtin_complex(real, imaginary);
    bool first = is_infinite(a) || is_infinite(b), second = is_infinite(c) || is_infinite(d);
    bool overflows = is_infinite(a * c) || is_infinite(b * d) || is_infinite(a * d) || is_infinite(b * c);
    if (!first && !second && !overflows) return __builtin_complex(real, imaginary);
    Float (*left)(Float) = first ? direction : without_nan, (*right)(Float) = second ? direction : without_nan;
    a = left(a), b = left(b), c = right(c), d = right(d);
    return __builtin_complex(float_of(INFINITE) * (a * c - b * d), float_of(INFINITE) * (a * d + b * c));
}

// (a + bi) / (c + di), by Smith's method, which avoids the overflow of c * c + d * d.
PUBLIC _Complex Float JOIN(__div, COMPLEX_MODE, 3)(Float a, Float b, Float c, Float d) {
    Float real, imaginary;
    if (magnitude_of(bits_of(c)) < magnitude_of(bits_of(d))) {
        Float ratio = c / d, scale = c * ratio + d;
        real = (a * ratio + b) / scale, imaginary = (b * ratio - a) / scale;
    } else {
        Float ratio = d / c, scale = d * ratio + c;
        real = (b * ratio + a) / scale, imaginary = (b - a * ratio) / scale;
    }
    if (!is_nan(bits_of(real)) || !is_nan(bits_of(imaginary))) return __builtin_complex(real, imaginary);
    Float scale = float_of(INFINITE);
    if (c == 0 && d == 0) return __builtin_complex(with_sign_of(c, scale) * a, with_sign_of(c, scale) * b);
    if ((is_infinite(a) || is_infinite(b)) && is_finite(c) && is_finite(d)) {
        a = direction(a), b = direction(b);
    } else if ((is_infinite(c) || is_infinite(d)) && is_finite(a) && is_finite(b)) {
        c = direction(c), d = direction(d), scale = 0;
    } else {
        return __builtin_complex(real, imaginary);
    }
    return __builtin_complex(scale * (a * c + b * d), scale * (b * c - a * d));
}
