#include "check.h"

#include <complex.h>
#include <math.h>

#define JOIN(a, b, c) JOIN_EXPANDED(a, b, c)
#define JOIN_EXPANDED(a, b, c) a##b##c

// The bits of a float of any size.
#define BITS(x)                             \
    ({                                      \
        __auto_type value = x;              \
        __uint128_t all = 0;                \
        memcpy(&all, &value, sizeof value); \
        all;                                \
    })

// These report the `x` and `y` of the place that uses them. A NaN may have any payload.
#define EQUAL(ours, theirs) CHECK((ours) == (theirs), WIDE WIDE, HALVES(BITS(x)), HALVES(BITS(y)))
#define SAME(ours, theirs)                                                                                           \
    do {                                                                                                             \
        __auto_type a = ours;                                                                                        \
        __typeof(a) b = theirs;                                                                                      \
        CHECK(BITS(a) == BITS(b) || (a != a && b != b), "%s " WIDE WIDE, #theirs, HALVES(BITS(x)), HALVES(BITS(y))); \
    } while (0)

#define Float float
#define Bits uint32_t
#define FRACTION 23
#define MODE sf
#define SUFFIX f
#include "float_checks.h"

#define Float double
#define Bits uint64_t
#define FRACTION 52
#define MODE df
#define SUFFIX
#include "float_checks.h"

#define Float _Float128
#define Bits __uint128_t
#define FRACTION 112
#define MODE tf
#define SUFFIX f128
#include "float_checks.h"

double complex ours___muldc3(double, double, double, double), __muldc3(double, double, double, double);
double complex ours___divdc3(double, double, double, double), __divdc3(double, double, double, double);

// Parts for which each step is exact or special, so that any sound method gives the same result.
static void complex_numbers(void) {
    const double parts[] = {0, -0.0, 1, -1, INFINITY, -INFINITY, NAN};
    enum { N = COUNT(parts) };
    for (int i = 0; i < N * N * N * N; i++) {
        double x = parts[i % N], y = parts[i / N % N], c = parts[i / N / N % N], d = parts[i / N / N / N];
        SAME(creal(ours___muldc3(x, y, c, d)), creal(__muldc3(x, y, c, d)));
        SAME(cimag(ours___muldc3(x, y, c, d)), cimag(__muldc3(x, y, c, d)));
        SAME(creal(ours___divdc3(x, y, c, d)), creal(__divdc3(x, y, c, d)));
        SAME(cimag(ours___divdc3(x, y, c, d)), cimag(__divdc3(x, y, c, d)));
    }
}

static void run(void) {
    sample_sf(300000), sample_df(200000), sample_tf(30000);
    complex_numbers();
    // The low half goes through every `_Float16`.
    for (uint64_t bits = 0; bits <= UINT32_MAX; bits += is_exhaustive ? 1 : 0x10001) single_sf(float_of_sf(bits));
}
