// Long division, which takes a step for each bit of the quotient. Division by zero ends, with some value.
// Provides: __udivqi3 __udivhi3 __udivsi3 __udivdi3 __udivti3 __umodqi3 __umodhi3 __umodsi3 __umoddi3 __umodti3
// Provides: __divqi3 __divhi3 __divsi3 __divdi3 __divti3 __modqi3 __modhi3 __modsi3 __moddi3 __modti3
// Provides: __udivmodqi4 __udivmodhi4 __udivmodsi4 __divmodqi4 __divmodhi4 __divmodsi4
#include "integers.h"

#define DIVIDE(mode, Unsigned, Signed)                                                                      \
    __attribute__((noinline)) static Unsigned divide_##mode(Unsigned a, Unsigned b, bool gives_remainder) { \
        int steps = 1;                                                                                      \
        for (; b < a && (Signed)b > 0; steps++) b += b;                                                     \
        Unsigned quotient = 0;                                                                              \
        for (; steps; steps--, b >>= 1) {                                                                   \
            quotient += quotient;                                                                           \
            if (a >= b) {                                                                                   \
                a -= b;                                                                                     \
                quotient |= 1;                                                                              \
            }                                                                                               \
        }                                                                                                   \
        return gives_remainder ? a : quotient;                                                              \
    }                                                                                                       \
    static Unsigned magnitude_##mode(Signed a) { return a < 0 ? -(Unsigned)a : (Unsigned)a; }               \
    PUBLIC Unsigned __udiv##mode##3(Unsigned a, Unsigned b) { return divide_##mode(a, b, false); }          \
    PUBLIC Unsigned __umod##mode##3(Unsigned a, Unsigned b) { return divide_##mode(a, b, true); }           \
    PUBLIC Signed __div##mode##3(Signed a, Signed b) {                                                      \
        Unsigned quotient = divide_##mode(magnitude_##mode(a), magnitude_##mode(b), false);                 \
        return (a ^ b) < 0 ? -quotient : quotient;                                                          \
    }                                                                                                       \
    PUBLIC Signed __mod##mode##3(Signed a, Signed b) {                                                      \
        Unsigned remainder = divide_##mode(magnitude_##mode(a), magnitude_##mode(b), true);                 \
        return a < 0 ? -remainder : remainder;                                                              \
    }

EACH_WIDTH(DIVIDE)

// Some small cores' libraries give both results at once: the quotient, and above it the remainder.
#define BOTH(mode, Unsigned, Signed, Pair)                                                 \
    PUBLIC Pair __udivmod##mode##4(Unsigned a, Unsigned b) {                               \
        return (Pair)__umod##mode##3(a, b) << WIDTH(Unsigned) | __udiv##mode##3(a, b);     \
    }                                                                                      \
    PUBLIC Pair __divmod##mode##4(Signed a, Signed b) {                                    \
        Unsigned quotient = __div##mode##3(a, b), remainder = __mod##mode##3(a, b);        \
        return (Pair)remainder << WIDTH(Unsigned) | quotient;                              \
    }

BOTH(qi, uint8_t, int8_t, uint16_t)
BOTH(hi, uint16_t, int16_t, uint32_t)
BOTH(si, uint32_t, int32_t, uint64_t)
