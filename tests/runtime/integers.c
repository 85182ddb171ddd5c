#include "check.h"

#define ROUTINES(mode, U, S)                                                                                        \
    U ours___mul##mode##3(U, U), ours___udiv##mode##3(U, U), ours___umod##mode##3(U, U);                            \
    S ours___div##mode##3(S, S), ours___mod##mode##3(S, S), ours___ashr##mode##3(S, int);                           \
    U ours___ashl##mode##3(U, int), ours___lshr##mode##3(U, int), ours___neg##mode##2(U), ours___bswap##mode##2(U); \
    int ours___popcount##mode##2(U), ours___parity##mode##2(U), ours___clz##mode##2(U), ours___ctz##mode##2(U);     \
                                                                                                                    \
    static void pair_##mode(U a, U b) {                                                                             \
        CHECK(ours___mul##mode##3(a, b) == (U)(1u * a * b), WIDE WIDE, HALVES(a), HALVES(b));                       \
        U quotient = ours___udiv##mode##3(a, b);                                                                    \
        if (b == 0) return;                                                                                         \
        CHECK(quotient == a / b && ours___umod##mode##3(a, b) == a % b, WIDE WIDE, HALVES(a), HALVES(b));           \
        if ((S)b == -1 && a == (U) - a) return;                                                                     \
        CHECK(ours___div##mode##3(a, b) == (S)a / (S)b, WIDE WIDE, HALVES(a), HALVES(b));                           \
        CHECK(ours___mod##mode##3(a, b) == (S)a % (S)b, WIDE WIDE, HALVES(a), HALVES(b));                           \
    }                                                                                                               \
                                                                                                                    \
    static void single_##mode(U a) {                                                                                \
        int width = 8 * sizeof a, ones = 0, lowest = -1, highest = -1;                                              \
        U swapped = 0;                                                                                              \
        for (int n = 0; n < width; n++) {                                                                           \
            CHECK(ours___ashl##mode##3(a, n) == (U)(a << n), WIDE "%d", HALVES(a), n);                              \
            CHECK(ours___lshr##mode##3(a, n) == a >> n, WIDE "%d", HALVES(a), n);                                   \
            CHECK(ours___ashr##mode##3(a, n) == (S)a >> n, WIDE "%d", HALVES(a), n);                                \
            if (!(a >> n & 1)) continue;                                                                            \
            ones++, highest = n, lowest = lowest < 0 ? n : lowest;                                                  \
            swapped |= (U)1 << (n ^ (width - 8));                                                                   \
        }                                                                                                           \
        CHECK(ours___neg##mode##2(a) == (U) - a && ours___bswap##mode##2(a) == swapped, WIDE, HALVES(a));           \
        CHECK(ours___popcount##mode##2(a) == ones && ours___parity##mode##2(a) == ones % 2, WIDE, HALVES(a));       \
        if (a == 0) return;                                                                                         \
        CHECK(ours___clz##mode##2(a) == width - 1 - highest && ours___ctz##mode##2(a) == lowest, WIDE, HALVES(a));  \
    }                                                                                                               \
                                                                                                                    \
    static void sample_##mode(void) {                                                                               \
        for (int i = 0; i < 200000; i++) pair_##mode(random_bits(8 * sizeof(U)), random_bits(8 * sizeof(U)));       \
        for (int i = 0; i < 2000; i++) single_##mode(random_bits(8 * sizeof(U)));                                   \
    }

ROUTINES(qi, uint8_t, int8_t)
ROUTINES(hi, uint16_t, int16_t)
ROUTINES(si, uint32_t, int32_t)
ROUTINES(di, uint64_t, int64_t)
ROUTINES(ti, __uint128_t, __int128_t)

static void run(void) {
    for (unsigned a = 0; a <= UINT16_MAX; a++) {
        pair_qi(a, a >> 8);
        single_qi(a);
        single_hi(a);
        pair_hi(a, random_bits(16));
        pair_hi(random_bits(16), a);
        for (unsigned b = 0; is_exhaustive && b <= UINT16_MAX; b++) pair_hi(a, b);
    }
    sample_hi(), sample_si(), sample_di(), sample_ti();
}
