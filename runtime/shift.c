// Shifts by any count, for a processor that shifts only by one. A count that is too large takes no longer than another.
// Provides: __ashlqi3 __ashlhi3 __ashlsi3 __ashldi3 __ashlti3
// Provides: __lshrqi3 __lshrhi3 __lshrsi3 __lshrdi3 __lshrti3
// Provides: __ashrqi3 __ashrhi3 __ashrsi3 __ashrdi3 __ashrti3
#include "integers.h"

// Shifting a wider integer by the width of a pointer only moves registers, so it never calls these routines.
#define STRIDE(Type) (WIDTH(Type) > WIDTH(void *) ? WIDTH(void *) : 1)

#define SHIFT(name, Type, operator)                                                       \
    PUBLIC Type name(Type a, int count) {                                                 \
        count &= WIDTH(Type) - 1;                                                         \
        for (; count >= STRIDE(Type); count -= STRIDE(Type)) a = a operator STRIDE(Type); \
        for (; count > 0; count--) a = a operator 1;                                      \
        return a;                                                                         \
    }

#define SHIFTS(mode, Unsigned, Signed)   \
    SHIFT(__ashl##mode##3, Unsigned, <<) \
    SHIFT(__lshr##mode##3, Unsigned, >>) \
    SHIFT(__ashr##mode##3, Signed, >>)

EACH_WIDTH(SHIFTS)
