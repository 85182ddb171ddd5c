// The format strings of `printf`, with the conversions of integers and text.
// Provides: __format
#include "format.h"

#include <limits.h>
#include <string.h>

static int read_number(const char **format, va_list *arguments) {
    if (**format == '*') {
        ++*format;
        return va_arg(*arguments, int);
    }
    int number = 0;
    while (**format >= '0' && **format <= '9') number = number * 10 + *(*format)++ - '0';
    return number;
}

// Reads the flags, the width and the precision.
static void read_layout(Conversion *conversion, const char **format, va_list *arguments) {
    for (;; ++*format) {
        char flag = **format;
        if (flag == '-') conversion->left_aligned = true;
        else if (flag == '0') conversion->zero_padded = true;
        else if (flag == '#') conversion->alternate = true;
        else if (flag == '+' || flag == ' ') conversion->sign = conversion->sign == '+' ? '+' : flag;
        else break;
    }
    conversion->width = read_number(format, arguments);
    if (conversion->width < 0) conversion->left_aligned = true, conversion->width = -conversion->width;
    conversion->precision = -1;
    if (**format == '.') ++*format, conversion->precision = read_number(format, arguments);
}

// Reads a length modifier, and gives its letter, in upper case if it is doubled, or 0. `L` stands for `ll` too.
static char read_modifier(const char **format) {
    char letter = **format;
    if (!letter || !strchr("hljztL", letter)) return 0;
    if (*++*format != letter || (letter != 'h' && letter != 'l')) return letter;
    ++*format;
    return letter - 'a' + 'A';
}

static uint64_t take_integer(va_list *arguments, char modifier, bool is_signed) {
    size_t size = modifier == 'L' || modifier == 'j'   ? sizeof(long long)
                  : modifier == 'l'                    ? sizeof(long)
                  : modifier == 'z' || modifier == 't' ? sizeof(size_t)
                                                       : sizeof(int);
    if (size > sizeof(long)) return va_arg(*arguments, long long);
    long value = size > sizeof(int) ? va_arg(*arguments, long) : va_arg(*arguments, int);
    if (modifier == 'H') value = is_signed ? (signed char)value : (unsigned char)value;
    else if (modifier == 'h') value = is_signed ? (long)(short)value : (long)(unsigned short)value;
    else if (size == sizeof(int) && !is_signed) value = (unsigned)value;
    return is_signed ? (uint64_t)value : (unsigned long)value;
}

static void put_integer(Output *output, Conversion *conversion, uint64_t value, bool is_signed) {
    char letter = conversion->letter, prefix[3] = {0};
    int base = letter == 'o' ? 8 : is_signed || letter == 'u' ? 10 : 16;
    if (is_signed) {
        prefix[0] = (int64_t)value < 0 ? '-' : conversion->sign;
        if ((int64_t)value < 0) value = -value;
    } else if (letter == 'p' || (base == 16 && conversion->alternate && value)) {
        prefix[0] = '0', prefix[1] = letter == 'X' ? 'X' : 'x';
    }
    char digits[sizeof "1777777777777777777777"];
    int count = digits_of(digits, value, base);
    int length = conversion->precision < 0 ? 1 : conversion->precision;
    if (length <= count) length = count + (base == 8 && conversion->alternate);
    if (conversion->precision >= 0) conversion->zero_padded = false;

    int padding = open_field(output, conversion, prefix, length);
    repeat(output, '0', length - count);
    while (count--) put(output, digits[count] + (digits[count] < 10 ? '0' : (letter == 'X' ? 'A' : 'a') - 10));
    repeat(output, ' ', padding);
}

static void put_text(Output *output, Conversion *conversion, const char *text, int length) {
    conversion->zero_padded = false;
    int padding = open_field(output, conversion, "", length);
    while (length--) put(output, *text++);
    repeat(output, ' ', padding);
}

static void convert(Output *output, const char **format, va_list *arguments) {
    Conversion conversion = {0};
    read_layout(&conversion, format, arguments);
    char modifier = read_modifier(format), letter = conversion.letter = *(*format)++;
    bool is_signed = letter == 'd' || letter == 'i';
    if (is_signed || letter == 'u' || letter == 'o' || letter == 'x' || letter == 'X') {
        put_integer(output, &conversion, take_integer(arguments, modifier, is_signed), is_signed);
    } else if (letter == 'p') {
        put_integer(output, &conversion, (uintptr_t)va_arg(*arguments, void *), false);
    } else if (letter == '%') {
        put(output, '%');
    } else if (letter == 'c' && !modifier) {
        put_text(output, &conversion, &(char){va_arg(*arguments, int)}, 1);
    } else if (letter == 's' && !modifier) {
        const char *text = va_arg(*arguments, const char *);
        if (!text) text = "(null)";
        put_text(output, &conversion, text, strnlen(text, conversion.precision < 0 ? INT_MAX : conversion.precision));
    } else if (letter && strchr("eEfFgG", letter) && (modifier != 'L' || __LDBL_MANT_DIG__ == __DBL_MANT_DIG__)) {
        __format_float(output, &conversion, va_arg(*arguments, double));
    } else {
        __fail("printf: unsupported conversion");
    }
}

PUBLIC int __format(Output *output, const char *format, va_list arguments) {
    // A parameter of this type may be a pointer in disguise, so only a copy has a usable address.
    va_list copy;
    va_copy(copy, arguments);
    while (*format) {
        char character = *format++;
        if (character == '%') convert(output, &format, &copy);
        else put(output, character);
    }
    va_end(copy);
    return output->length > INT_MAX ? -1 : (int)output->length;
}
