#include "check.h"

#include <float.h>
#include <math.h>
#include <setjmp.h>
#include <stddef.h>

OURS(snprintf)
OURS(sprintf)
OURS(printf)
OURS(puts)
OURS(fgets)

static char console[100], *console_end = console;
static const char *input;
static jmp_buf exited;

void ours___write_byte(int byte) { *console_end++ = byte; }
int ours___read_byte(void) { return *input ? *input++ : -1; }
void ours__exit(int status) { longjmp(exited, status); }

#define COMPARE(...)                                                                                            \
    do {                                                                                                        \
        char ours[2000] = "untouched", theirs[2000] = "untouched";                                              \
        size_t size = below(4) ? sizeof ours : below(8);                                                        \
        int our_length = ours_snprintf(ours, size, format, __VA_ARGS__);                                        \
        int their_length = snprintf(theirs, size, format, __VA_ARGS__);                                         \
        CHECK(our_length == their_length && !memcmp(ours, theirs, sizeof ours), "%s: %s, not %s", format, ours, \
              theirs);                                                                                          \
    } while (0)

static char format[40];

static void choose_format(const char *flags, const char *modifier, const char *letters) {
    char *at = stpcpy(format, "<%");
    for (int n = below(4); n--;) *at++ = flags[below(strlen(flags))];
    if (below(2)) at += sprintf(at, "%d", 1 + below(30));
    if (below(2)) at += sprintf(at, below(8) ? ".%d" : ".", below(below(20) ? 20 : 1100));
    sprintf(at, "%s%c>", modifier, letters[below(strlen(letters))]);
}

static double random_double(void) {
    const double special[] = {
        0, INFINITY, NAN, DBL_MAX, DBL_MIN, DBL_TRUE_MIN, DBL_MIN - DBL_TRUE_MIN, 2 * DBL_MIN - DBL_TRUE_MIN};
    uint64_t bits = random_bits(64);
    switch (below(20)) {
    case 0: return special[below(COUNT(special))];
    case 1: return *(double *)memcpy(&(double){0}, &bits, sizeof bits);
    case 2 ... 6: return pow(10, below(20)) / pow(10, below(20)) - (below(2) ? 0 : pow(10, -(int)below(9)) / 2);
    default: return ldexp(random_bits(20), -(int)below(24));
    }
}

static void run(void) {
    for (int i = 0; i < 6000; i++) {
        const char *narrow[] = {"", "h", "hh"}, *wide[] = {"l", "ll", "j", "z", "t"};
        long integer = random_bits(64);
        choose_format("-+ #0", narrow[below(COUNT(narrow))], "diouxX");
        COMPARE((int)integer);
        choose_format("-+ #0", wide[below(COUNT(wide))], "diouxX");
        COMPARE(integer);
        choose_format("-", "", "s");
        COMPARE("some words" + i % 11);
        choose_format("-", "", "c");
        COMPARE((int)integer);
        double real = below(2) ? random_double() : -random_double();
        choose_format("-+ #0", "", "eEfF");
        COMPARE(real);
        // glibc drops the zeros that `#` should keep, when rounding carries into the exponent of `%g`.
        choose_format("-+ 0", "", "gG");
        COMPARE(real);
        int width = below(40) - 20, precision = below(20) - 5;
        strcpy(format, "%*.*d %% %p %#g");
        COMPARE(width, precision, (int)integer, (void *)(integer | 1), 0.5 * width);
    }

    CHECK(ours_printf("%s=%d", "x", -7) == 4 && ours_puts("!") >= 0 && !strcmp(console, "x=-7!\n"), "%s", console);
    char line[5];
    input = "ab\ncdefg";
    for (const char **next = (const char *[]){"ab\n", "cdef", "g", NULL}; *next; next++) {
        CHECK(ours_fgets(line, sizeof line, stdin) && !strcmp(line, *next), "%s", line);
    }
    CHECK(!ours_fgets(line, sizeof line, stdin), "the end of the input");

    const char *unsupported[] = {"%a", "%n", "%ls", "%Lf", "%1$d", "%"};
    for (size_t i = 0; i < COUNT(unsupported); i++) {
        console_end = memset(console, 0, sizeof console);
        int status = setjmp(exited);
        if (!status) ours_sprintf(line, unsupported[i], 0);
        CHECK(status == 134 && !strcmp(console, "printf: unsupported conversion\n"), "%s", unsupported[i]);
    }
}
