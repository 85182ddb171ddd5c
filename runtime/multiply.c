// Multiplication by shifts and sums, and negation.
// Provides: __mulqi3 __mulhi3 __mulsi3 __muldi3 __multi3 __negqi2 __neghi2 __negsi2 __negdi2 __negti2
#include "integers.h"

#define MULTIPLY(mode, Unsigned, Signed)                     \
    PUBLIC Unsigned __mul##mode##3(Unsigned a, Unsigned b) { \
        Unsigned product = 0;                                \
        while (b) {                                          \
            if (b & 1) product += a;                         \
            a += a;                                          \
            b >>= 1;                                         \
        }                                                    \
        return product;                                      \
    }                                                        \
    PUBLIC Unsigned __neg##mode##2(Unsigned a) { return -a; }

EACH_WIDTH(MULTIPLY)
