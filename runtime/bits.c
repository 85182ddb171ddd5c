// Counting bits and swapping bytes. Without `volatile`, LLVM would recognise each loop, and put in its place the very
// operation that the routine stands for.
// Provides: __popcountqi2 __popcounthi2 __popcountsi2 __popcountdi2 __popcountti2
// Provides: __parityqi2 __parityhi2 __paritysi2 __paritydi2 __parityti2
// Provides: __clzqi2 __clzhi2 __clzsi2 __clzdi2 __clzti2 __ctzqi2 __ctzhi2 __ctzsi2 __ctzdi2 __ctzti2
// Provides: __bswapqi2 __bswaphi2 __bswapsi2 __bswapdi2 __bswapti2
#include "integers.h"

#define BITS(mode, Unsigned, Signed)                                                         \
    PUBLIC int __popcount##mode##2(Unsigned a) {                                             \
        volatile int count = 0;                                                              \
        for (; a; a &= a - 1) count++;                                                       \
        return count;                                                                        \
    }                                                                                        \
    PUBLIC int __parity##mode##2(Unsigned a) { return __popcount##mode##2(a) & 1; }          \
    PUBLIC int __ctz##mode##2(Unsigned a) { return __popcount##mode##2(~a & (a - 1)); }      \
    PUBLIC int __clz##mode##2(Unsigned a) {                                                  \
        volatile int count = WIDTH(a);                                                       \
        for (; a; a >>= 1) count--;                                                          \
        return count;                                                                        \
    }                                                                                        \
    PUBLIC Unsigned __bswap##mode##2(Unsigned a) {                                           \
        Unsigned swapped;                                                                    \
        volatile unsigned char *from = (unsigned char *)&a, *to = (unsigned char *)&swapped; \
        for (size_t i = 0; i < sizeof a; i++) to[i] = from[sizeof a - 1 - i];                \
        return swapped;                                                                      \
    }

EACH_WIDTH(BITS)
