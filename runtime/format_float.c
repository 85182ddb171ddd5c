// The conversions of `printf` for floats. They work on all the decimal digits of the number, so they round exactly.
// Provides: __format_float
#define Float double
#define PRECISION __DBL_MANT_DIG__
#include "float_format.h"
#include "format.h"

// The most significant digits that a `double` has, and one for a carry.
enum { MOST_DIGITS = (PRECISION == 24 ? 112 : 767) + 1 };

// The digit at index `i` counts `10^(i + exponent)`.
typedef struct {
    int count, exponent;
    char digits[MOST_DIGITS];
} Decimal;

static void to_decimal(Decimal *decimal, Bits magnitude) {
    decimal->count = decimal->exponent = 0;
    if (!magnitude) return;
    Number number;
    unpack(&number, magnitude);
    int power = number.exponent - POINT;
    for (; !(number.significand & 1); power++) number.significand >>= 1;
    int count = digits_of(decimal->digits, number.significand, 10);
    for (; power > 0; power--) count = scale_digits(decimal->digits, count, 10, 2, 0);
    // To halve is to multiply by 5 and move the point.
    decimal->exponent = power;
    for (; power < 0; power++) count = scale_digits(decimal->digits, count, 10, 5, 0);
    decimal->count = count;
}

static int digit_at(const Decimal *decimal, int power) {
    int index = power - decimal->exponent;
    return index >= 0 && index < decimal->count ? decimal->digits[index] : 0;
}

static int leading_power(const Decimal *decimal) { return decimal->count ? decimal->count - 1 + decimal->exponent : 0; }

// Rounds to a multiple of `10^power`, and to even in a tie. The digits below are left as they are.
static void round_at(Decimal *decimal, int power) {
    int first = digit_at(decimal, power - 1);
    bool breaks_tie = digit_at(decimal, power) & 1;
    for (int below = decimal->exponent; below < power - 1; below++) breaks_tie |= digit_at(decimal, below) != 0;
    if (first < 5 || (first == 5 && !breaks_tie)) return;
    int index = power - decimal->exponent;
    for (; index < decimal->count && decimal->digits[index] == 9; index++) decimal->digits[index] = 0;
    if (index == decimal->count) decimal->digits[decimal->count++] = 0;
    decimal->digits[index]++;
}

// Writes an exponent with its letter and sign, and gives its length.
static int spell_exponent(char *text, char letter, int exponent) {
    char digits[3] = {0};
    int count = digits_of(digits, exponent < 0 ? -exponent : exponent, 10), length = 0;
    text[length++] = letter;
    text[length++] = exponent < 0 ? '-' : '+';
    for (int i = count < 2 ? 2 : count; i--;) text[length++] = '0' + digits[i];
    return length;
}

static void put_finite(Output *output, const Conversion *conversion, const char *sign, Bits magnitude) {
    Decimal decimal;
    to_decimal(&decimal, magnitude);
    bool is_upper = conversion->letter < 'a';
    char style = is_upper ? conversion->letter - 'A' + 'a' : conversion->letter;
    int places = conversion->precision < 0 ? 6 : conversion->precision;
    if (style == 'g' && places) places--;
    round_at(&decimal, (style == 'f' ? 0 : leading_power(&decimal)) - places);

    int leading = leading_power(&decimal);
    bool has_exponent = style == 'e' || (style == 'g' && (leading < -4 || leading > places));
    // The power of the digit that the point follows.
    int point = has_exponent ? leading : 0;
    if (style == 'g') {
        places += point - leading;
        while (!conversion->alternate && places && !digit_at(&decimal, point - places)) places--;
    }
    char exponent[sizeof "e+308"];
    int exponent_length = has_exponent ? spell_exponent(exponent, is_upper ? 'E' : 'e', leading) : 0;
    int first = leading > point ? leading : point, last = point - places;
    bool has_point = places || conversion->alternate;

    int padding = open_field(output, conversion, sign, first - last + 1 + has_point + exponent_length);
    for (int power = first; power >= last; power--) {
        put(output, '0' + digit_at(&decimal, power));
        if (power == point && has_point) put(output, '.');
    }
    for (int i = 0; i < exponent_length; i++) put(output, exponent[i]);
    repeat(output, ' ', padding);
}

PUBLIC void __format_float(Output *output, const Conversion *conversion, double value) {
    Bits magnitude = magnitude_of(bits_of(value));
    char sign[2] = {is_negative(bits_of(value)) ? '-' : conversion->sign};
    if (magnitude < INFINITE) {
        put_finite(output, conversion, sign, magnitude);
        return;
    }
    Conversion with_spaces = *conversion;
    with_spaces.zero_padded = false;
    int padding = open_field(output, &with_spaces, sign, 3);
    for (const char *name = is_nan(magnitude) ? "nan" : "inf"; *name; name++) {
        put(output, conversion->letter < 'a' ? *name - 'a' + 'A' : *name);
    }
    repeat(output, ' ', padding);
}
