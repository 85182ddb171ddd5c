// The checks of one format. `Float`, `Bits`, `FRACTION`, `MODE` and `SUFFIX` describe it.
#define NAME(stem) JOIN(stem, MODE, )
#define ROUTINE(stem, end) JOIN(ours___##stem, MODE, end)
#define MATH(stem) JOIN(stem, SUFFIX, )

static Float NAME(float_of_)(Bits bits) {
    Float x;
    return *(Float *)memcpy(&x, &bits, sizeof x);
}

// An exponent near another makes sums cancel, and one near the ends makes results overflow and underflow.
static Float NAME(random_)(Float near) {
    Bits bits = 0, top = (Bits)-1 >> 1 >> FRACTION;
    memcpy(&bits, &near, sizeof near);
    Bits anchors[] = {0,         top, top / 2, top / 2, top / 2 + FRACTION, bits >> FRACTION, top - (bits >> FRACTION),
                      random64()};
    int spread = below(2) ? 2 : FRACTION + 4;
    Bits exponent = (anchors[below(COUNT(anchors))] + below(2 * spread) - spread) & top;
    return NAME(float_of_)((below(2) ? top + 1 + exponent : exponent) << FRACTION | random_bits(FRACTION));
}

Float ROUTINE(add, 3)(Float, Float), ROUTINE(sub, 3)(Float, Float), ROUTINE(mul, 3)(Float, Float);
Float ROUTINE(div, 3)(Float, Float), ROUTINE(powi, 2)(Float, int);
int ROUTINE(eq, 2)(Float, Float), ROUTINE(ne, 2)(Float, Float), ROUTINE(unord, 2)(Float, Float);
int ROUTINE(lt, 2)(Float, Float), ROUTINE(le, 2)(Float, Float), ROUTINE(gt, 2)(Float, Float),
    ROUTINE(ge, 2)(Float, Float);

#define SAME_FUNCTION(name, ...)                                       \
    do {                                                               \
        extern __typeof(MATH(name)) MATH(ours_##name);                 \
        SAME(MATH(ours_##name)(__VA_ARGS__), MATH(name)(__VA_ARGS__)); \
    } while (0)

static void NAME(pair_)(Float x, Float y) {
    SAME(ROUTINE(add, 3)(x, y), x + y);
    SAME(ROUTINE(sub, 3)(x, y), x - y);
    SAME(ROUTINE(mul, 3)(x, y), x * y);
    SAME(ROUTINE(div, 3)(x, y), x / y);
    EQUAL(ROUTINE(eq, 2)(x, y) == 0, x == y);
    EQUAL(ROUTINE(ne, 2)(x, y) != 0, x != y);
    EQUAL(ROUTINE(lt, 2)(x, y) < 0, x < y);
    EQUAL(ROUTINE(le, 2)(x, y) <= 0, x <= y);
    EQUAL(ROUTINE(gt, 2)(x, y) > 0, x > y);
    EQUAL(ROUTINE(ge, 2)(x, y) >= 0, x >= y);
    EQUAL(ROUTINE(unord, 2)(x, y) != 0, x != x || y != y);
    SAME_FUNCTION(copysign, x, y);
    SAME_FUNCTION(fminimum, x, y);
    SAME_FUNCTION(fmaximum, x, y);
    if (below(16) == 0) SAME_FUNCTION(fmod, x, y);
    // C leaves open what these do with signalling NaNs, and with zeros of both signs.
    if (issignaling(x) || issignaling(y) || (x == 0 && y == 0)) return;
    SAME_FUNCTION(fmin, x, y);
    SAME_FUNCTION(fmax, x, y);
}

#define INTEGER_CONVERSIONS(mode, U, S, integer)                                      \
    do {                                                                              \
        Float JOIN(ours___float, mode, MODE)(S), JOIN(ours___floatun, mode, MODE)(U); \
        S ROUTINE(fix, mode)(Float);                                                  \
        U ROUTINE(fixuns, mode)(Float);                                               \
        U n = integer;                                                                \
        CHECK(JOIN(ours___float, mode, MODE)(n) == (Float)(S)n, WIDE, HALVES(n));     \
        CHECK(JOIN(ours___floatun, mode, MODE)(n) == (Float)n, WIDE, HALVES(n));      \
        Float limit = (U)1 << (8 * sizeof n - 1);                                     \
        if (x >= -limit && x < limit) EQUAL(ROUTINE(fix, mode)(x), (S)x);             \
        if (x > -1 && x / 2 < limit) EQUAL(ROUTINE(fixuns, mode)(x), (U)x);           \
    } while (0)

#define FLOAT_CONVERSIONS(mode, Narrow)                                  \
    do {                                                                 \
        Narrow ROUTINE(trunc, mode##2)(Float), narrow;                   \
        Float JOIN(ours___extend##mode, MODE, 2)(Narrow);                \
        SAME(ROUTINE(trunc, mode##2)(x), (Narrow)x);                     \
        memcpy(&narrow, &bits, sizeof narrow);                           \
        SAME(JOIN(ours___extend##mode, MODE, 2)(narrow), (Float)narrow); \
    } while (0)

static void NAME(single_)(Float x) {
    Float y = 0;
    Bits bits;
    memcpy(&bits, &x, sizeof x);
    INTEGER_CONVERSIONS(si, uint32_t, int32_t, bits);
    INTEGER_CONVERSIONS(di, uint64_t, int64_t, random_bits(64));
    INTEGER_CONVERSIONS(ti, __uint128_t, __int128_t, random_bits(128));
    FLOAT_CONVERSIONS(hf, _Float16);
#if FRACTION > 23
    FLOAT_CONVERSIONS(sf, float);
#endif
#if FRACTION > 52
    FLOAT_CONVERSIONS(df, double);
#endif
    SAME_FUNCTION(fabs, x);
    SAME_FUNCTION(sqrt, x);
    SAME_FUNCTION(trunc, x);
    SAME_FUNCTION(floor, x);
    SAME_FUNCTION(ceil, x);
    SAME_FUNCTION(round, x);
    SAME_FUNCTION(roundeven, x);
    SAME_FUNCTION(rint, x);
    SAME_FUNCTION(nearbyint, x);
    int power = (int)random_bits(32) >> below(32), our_power;
    SAME_FUNCTION(ldexp, x, power);
    extern __typeof(MATH(frexp)) MATH(ours_frexp);
    SAME(MATH(ours_frexp)(x, &our_power), MATH(frexp)(x, &power));
    if (isfinite(x)) EQUAL(our_power, power);
    SAME(ROUTINE(powi, 2)(x, -5), 1 / (x * ((x * x) * (x * x))));
}

static void NAME(sample_)(int count) {
    for (Float x = 0; count--;) {
        x = NAME(random_)(x);
        NAME(single_)(x);
        NAME(pair_)(x, NAME(random_)(x));
    }
}

#undef Float
#undef Bits
#undef FRACTION
#undef MODE
#undef SUFFIX
