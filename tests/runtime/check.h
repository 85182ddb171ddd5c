// Each test program compares the host's routines with the runtime's, whose names have been given the prefix `ours_`.
#define _GNU_SOURCE
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OURS(name) __typeof(name) ours_##name;
#define COUNT(array) (sizeof(array) / sizeof *(array))

#define CHECK(condition, ...)                                          \
    do {                                                               \
        if (!(condition)) {                                            \
            fprintf(stderr, "line %d: %s, at ", __LINE__, #condition); \
            fprintf(stderr, __VA_ARGS__);                              \
            exit(1);                                                   \
        }                                                              \
    } while (0)

// The format and the arguments that print an integer of up to 128 bits.
#define WIDE "%lx_%016lx "
#define HALVES(a) (uint64_t)((__uint128_t)(a) >> 64), (uint64_t)(a)

static uint64_t state;

// SplitMix64.
static uint64_t random64(void) {
    uint64_t mixed = state += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return mixed ^ mixed >> 31;
}

static unsigned below(unsigned limit) { return random64() % limit; }

// Long runs of equal bits are likely, since those make carries, ties and extreme values.
static __uint128_t random_bits(int width) {
    __uint128_t bits = 0;
    if (below(3) == 0) bits = (__uint128_t)random64() << 64 | random64();
    for (int runs = below(5); runs--;) bits ^= ~(__uint128_t)0 << below(width);
    return bits << (128 - width) >> (128 - width + (below(3) ? 0 : below(width)));
}

// Whether to try every value where that takes minutes.
static bool is_exhaustive;

static void run(void);

int main(int count, char **arguments) {
    state = atol(arguments[1]);
    is_exhaustive = count > 2;
    run();
}
