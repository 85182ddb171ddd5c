// Atomic operations for a single core, on which only an interrupt can come between two instructions.
// Provides: __atomic_load __atomic_store __atomic_exchange __atomic_compare_exchange __atomic_load_1
// Provides: __atomic_store_1 __atomic_exchange_1 __atomic_compare_exchange_1 __atomic_fetch_add_1
// Provides: __atomic_fetch_sub_1 __atomic_fetch_and_1 __atomic_fetch_nand_1 __atomic_fetch_or_1 __atomic_fetch_xor_1
// Provides: __atomic_load_2 __atomic_store_2 __atomic_exchange_2 __atomic_compare_exchange_2 __atomic_fetch_add_2
// Provides: __atomic_fetch_sub_2 __atomic_fetch_and_2 __atomic_fetch_nand_2 __atomic_fetch_or_2 __atomic_fetch_xor_2
// Provides: __atomic_load_4 __atomic_store_4 __atomic_exchange_4 __atomic_compare_exchange_4 __atomic_fetch_add_4
// Provides: __atomic_fetch_sub_4 __atomic_fetch_and_4 __atomic_fetch_nand_4 __atomic_fetch_or_4 __atomic_fetch_xor_4
// Provides: __atomic_load_8 __atomic_store_8 __atomic_exchange_8 __atomic_compare_exchange_8 __atomic_fetch_add_8
// Provides: __atomic_fetch_sub_8 __atomic_fetch_and_8 __atomic_fetch_nand_8 __atomic_fetch_or_8 __atomic_fetch_xor_8
#include <string.h>

#include "runtime.h"

// The program or the description defines these. There is no default, since none would be safe everywhere.
unsigned __disable_interrupts(void);
void __restore_interrupts(unsigned state);

// Clang knows the routines' names, and lets no function have them. The orderings that follow the operands don't matter.
#define ROUTINE(Result, name, parameters)                              \
    PUBLIC Result atomic_##name parameters __asm__("__atomic_" #name); \
    Result atomic_##name parameters

// Runs the statement that follows with interrupts off.
#define UNINTERRUPTED \
    for (unsigned state = __disable_interrupts(), done = 0; !done; done = 1, __restore_interrupts(state))

ROUTINE(void, load, (size_t size, void *cell, void *old, int order)) {
    UNINTERRUPTED
        memcpy(old, cell, size);
}

ROUTINE(void, store, (size_t size, void *cell, void *value, int order)) {
    UNINTERRUPTED
        memcpy(cell, value, size);
}

ROUTINE(void, exchange, (size_t size, char *cell, char *value, char *old, int order)) {
    UNINTERRUPTED
        for (size_t i = 0; i < size; i++) {
            // `value` and `old` may be the same place.
            char byte = cell[i];
            cell[i] = value[i];
            old[i] = byte;
        }
}

ROUTINE(bool, compare_exchange, (size_t size, void *cell, void *expected, void *value, int success, int failure)) {
    bool matches = false;
    UNINTERRUPTED {
        matches = memcmp(cell, expected, size) == 0;
        memcpy(matches ? cell : expected, matches ? value : cell, size);
    }
    return matches;
}

#define UPDATE(name, Type, result)                                       \
    ROUTINE(Type, name, (volatile Type * cell, Type value, int order)) { \
        Type old = 0;                                                    \
        UNINTERRUPTED                                                    \
            old = *cell, *cell = result;                                 \
        return old;                                                      \
    }

#define SIZED_ROUTINES(size, Type)                                                           \
    ROUTINE(Type, load_##size, (volatile Type * cell, int order)) {                          \
        Type old = 0;                                                                        \
        UNINTERRUPTED                                                                        \
            old = *cell;                                                                     \
        return old;                                                                          \
    }                                                                                        \
    ROUTINE(void, store_##size, (volatile Type * cell, Type value, int order)) {             \
        UNINTERRUPTED                                                                        \
            *cell = value;                                                                   \
    }                                                                                        \
    ROUTINE(bool, compare_exchange_##size,                                                   \
            (volatile Type * cell, Type * expected, Type value, int success, int failure)) { \
        Type old = 0, wanted = *expected;                                                    \
        UNINTERRUPTED                                                                        \
            if ((old = *cell) == wanted) *cell = value;                                      \
        if (old != wanted) *expected = old;                                                  \
        return old == wanted;                                                                \
    }                                                                                        \
    UPDATE(exchange_##size, Type, value)                                                     \
    UPDATE(fetch_add_##size, Type, old + value)                                              \
    UPDATE(fetch_sub_##size, Type, old - value)                                              \
    UPDATE(fetch_and_##size, Type, old &value)                                               \
    UPDATE(fetch_nand_##size, Type, ~(old & value))                                          \
    UPDATE(fetch_or_##size, Type, old | value)                                               \
    UPDATE(fetch_xor_##size, Type, old ^ value)

SIZED_ROUTINES(1, uint8_t)
SIZED_ROUTINES(2, uint16_t)
SIZED_ROUTINES(4, uint32_t)
SIZED_ROUTINES(8, uint64_t)
