// Reading integers from text, magnitudes, and random numbers.
// Provides: errno strtol strtoul strtoll strtoull atoi atol atoll abs labs llabs rand srand
#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>

#include "runtime.h"

enum { HIGHEST_BASE = 36 };

PUBLIC int errno;

static int digit_value(unsigned char c) {
    return isdigit(c) ? c - '0' : isalpha(c) ? tolower(c) - 'a' + 10 : HIGHEST_BASE;
}

// Reads an integer of a type whose greatest value is `most`.
static unsigned long long read_integer(const char *text, char **end, int base, unsigned long long most,
                                       bool is_signed) {
    if (end) *end = (char *)text;
    if (base < 0 || base == 1 || base > HIGHEST_BASE) {
        errno = EINVAL;
        return 0;
    }
    while (isspace((unsigned char)*text)) text++;
    bool negative = *text == '-';
    if (negative || *text == '+') text++;
    if ((base == 0 || base == 16) && text[0] == '0' && (text[1] == 'x' || text[1] == 'X') &&
        digit_value(text[2]) < 16) {
        text += 2, base = 16;
    }
    if (base == 0) base = *text == '0' ? 8 : 10;

    if (is_signed && negative) most++;
    unsigned long long magnitude = 0, most_to_scale = most / base;
    bool overflows = false;
    for (int digit; (digit = digit_value(*text)) < base;) {
        overflows |= magnitude > most_to_scale || magnitude * base > most - digit;
        magnitude = magnitude * base + digit;
        text++;
        if (end) *end = (char *)text;
    }
    if (!overflows) return negative ? -magnitude : magnitude;
    errno = ERANGE;
    return is_signed && negative ? -most : most;
}

PUBLIC long strtol(const char *restrict text, char **restrict end, int base) {
    return read_integer(text, end, base, LONG_MAX, true);
}

PUBLIC unsigned long strtoul(const char *restrict text, char **restrict end, int base) {
    return read_integer(text, end, base, ULONG_MAX, false);
}

PUBLIC long long strtoll(const char *restrict text, char **restrict end, int base) {
    return read_integer(text, end, base, LLONG_MAX, true);
}

PUBLIC unsigned long long strtoull(const char *restrict text, char **restrict end, int base) {
    return read_integer(text, end, base, ULLONG_MAX, false);
}

PUBLIC int atoi(const char *text) { return strtol(text, NULL, 10); }
PUBLIC long atol(const char *text) { return strtol(text, NULL, 10); }
PUBLIC long long atoll(const char *text) { return strtoll(text, NULL, 10); }

PUBLIC int abs(int a) { return a < 0 ? -a : a; }
PUBLIC long labs(long a) { return a < 0 ? -a : a; }
PUBLIC long long llabs(long long a) { return a < 0 ? -a : a; }

// The generator that the C standard gives as an example.
static uint32_t seed = 1;

PUBLIC void srand(unsigned new_seed) { seed = new_seed; }

PUBLIC int rand(void) {
    seed = seed * 1103515245 + 12345;
    return seed >> 16 & RAND_MAX;
}
