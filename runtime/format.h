// What the parts of `printf` share.
#pragma once

#include <stdarg.h>

#include "runtime.h"

// Where formatted text goes. `put` takes each character, and `length` counts those before it.
typedef struct Output {
    void (*put)(struct Output *, char);
    size_t length;
} Output;

// What stands between a `%` and the end of its conversion.
typedef struct {
    bool left_aligned, zero_padded, alternate;
    // What a number that isn't negative starts with: `+`, a space or 0.
    char sign;
    char letter;
    int width;
    // This is negative if there is none.
    int precision;
} Conversion;

int __format(Output *output, const char *format, va_list arguments);
void __format_float(Output *output, const Conversion *conversion, double value);

static inline void put(Output *output, char character) {
    output->put(output, character);
    output->length++;
}

static inline void repeat(Output *output, char character, int count) {
    for (; count > 0; count--) put(output, character);
}

// Writes what comes before the body of a field, and gives the number of spaces that must follow it.
static inline int open_field(Output *output, const Conversion *conversion, const char *prefix, int body_length) {
    int padding = conversion->width - body_length;
    for (const char *at = prefix; *at; at++) padding--;
    if (!conversion->left_aligned && !conversion->zero_padded) repeat(output, ' ', padding);
    while (*prefix) put(output, *prefix++);
    if (conversion->left_aligned) return padding;
    if (conversion->zero_padded) repeat(output, '0', padding);
    return 0;
}

// Multiplies `count` digits, least significant first, by 2 or 5, adds `carry`, and gives their new count.
// Numbers are printed by means of this alone, since division is slow on a small processor.
static inline int scale_digits(char *digits, int count, int base, int factor, int carry) {
    for (int i = 0; i < count || carry; i++) {
        if (i == count) digits[count++] = 0;
        int digit = digits[i], sum = carry + digit + digit + (factor == 5 ? (digit << 1) + digit : 0);
        for (carry = 0; sum >= base; sum -= base) carry++;
        digits[i] = sum;
    }
    return count;
}

// Writes the digits of `value`, least significant first, and gives their count. Zero has none.
static inline int digits_of(char *digits, uint64_t value, int base) {
    int count = 0, bits = 64;
    for (; bits && !(value >> 48); bits -= 16) value <<= 16;
    for (; bits; bits--, value <<= 1) count = scale_digits(digits, count, base, 2, (int64_t)value < 0);
    return count;
}
