// Keeps more bytes and words alive than there are registers, and makes them trade places in loops and in calls.
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>

#define NOINLINE __attribute__((noinline))

static uint32_t sum;

NOINLINE static void note(uint32_t value) { sum = (sum << 5 | sum >> 27) + value; }
NOINLINE static uint16_t swapped(uint8_t high, uint8_t low) { return (uint16_t)low << 8 | high; }
NOINLINE uint16_t exchanged(uint16_t word) { return word << 8 | word >> 8; }

NOINLINE static void many(uint8_t a, uint16_t b, uint8_t c, uint32_t d, uint16_t e, uint8_t f, uint32_t g, uint8_t h,
                          uint16_t i, uint8_t depth) {
    if (depth) many(b, a, e, g, c, h, d, f, b >> 8, depth - 1);
    note(a), note(b), note(c), note(d), note(e), note(f), note(g), note(h), note(i);
}

#define EACH(use) use(0, 1) use(1, 2) use(2, 3) use(3, 4) use(4, 5) use(5, 6) use(6, 7) use(7, 8) use(8, 9) use(9, 10) use(10, 11)
#define START(n, next) uint8_t byte##next = seed * next; uint16_t word##next = seed + 1000u * next;
#define PASS_ON(n, next) byte##n = byte##next, word##n = word##next;
#define NOTE(n, next) note(byte##n), note(word##n);

NOINLINE static void rotate(uint16_t seed, uint8_t trips) {
    uint8_t byte0 = seed;
    uint16_t word0 = ~seed;
    EACH(START)
    while (trips--) {
        uint8_t byte = byte0;
        uint16_t word = word0;
        EACH(PASS_ON)
        byte11 = word >> 8, word11 = trips & 3 ? word + byte : swapped(byte, word);
    }
    EACH(NOTE)
}

NOINLINE static uint16_t total(uint8_t count, ...) {
    va_list words;
    va_start(words, count);
    uint16_t result = 0;
    while (count--) result = 3u * result + va_arg(words, unsigned);
    va_end(words);
    return result;
}

// The frame is too large for a short offset, varies in size, passes arguments on the stack, and has an aligned local.
NOINLINE static void frame(uint8_t size) {
    volatile uint16_t far[100];
    volatile uint8_t varying[size];
    _Alignas(16) volatile uint8_t aligned[3];
    volatile uint8_t *volatile address = aligned;
    for (uint8_t i = 0; i < size; i++) varying[i] = i, far[99 - i] = 7u * i;
    far[50] = far[99] < far[98] ? far[97] : 1;
    note(total(3, far[50], far[96], varying[size - 1])), note(varying[0]), note((uintptr_t)address % 16);
}

int main(void) {
    for (volatile uint8_t round = 5; round < 9; round++) {
        many(round, 0x1234, 0xfe, 0x89abcdef, 0x5678, 0x9a, sum, 0xbc, 0xdef0, round);
        rotate(exchanged(sum), 3 * round);
        frame(round);
        printf("%08lx\n", (unsigned long)sum);
    }
    return 3;
}
