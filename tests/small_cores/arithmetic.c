// Prints the same with an `int` of 16 bits as with one of 32. Each line is a checksum of one family of operations.
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NOINLINE __attribute__((noinline))

enum { SAMPLES = 12 };

static uint32_t sum;

NOINLINE static void note(uint64_t value) { sum = (sum << 5 | sum >> 27) + (uint32_t)value + (uint32_t)(value >> 33); }
NOINLINE static void note_float(float x) { note(x != x ? 1 : *(uint32_t *)memcpy(&(uint32_t){0}, &x, sizeof x)); }
NOINLINE static void note_double(double x) { note(x != x ? 1 : *(uint64_t *)memcpy(&(uint64_t){0}, &x, sizeof x)); }

NOINLINE static uint64_t sample(void) {
    static uint64_t state = 0x0123456789abcdef;
    state ^= state << 13, state ^= state >> 7, state ^= state << 17;
    return (int64_t)state >> (state & 1 ? 0 : state >> 1 & 63);
}

#define CONSTANT_SHIFTS(n) note((U)(a << (n) % WIDTH)), note(a >> (n) % WIDTH), note((S)a >> (n) % WIDTH)

#define INTEGERS(bits)                                                                                        \
    NOINLINE static void integers_##bits(void) {                                                              \
        typedef uint##bits##_t U;                                                                             \
        typedef int##bits##_t S;                                                                              \
        enum { WIDTH = bits };                                                                                \
        U a = sample(), b = sample() | 2, result;                                                             \
        int n = sample() % WIDTH;                                                                             \
        note((U)(0u + a + b)), note((U)(0u + a - b)), note((U)(1u * a * b));                                  \
        note(a / b), note(a % b), note((S)a / (S)(b & ~1)), note((S)a % (S)(b & ~1));                         \
        note(a / 10), note((S)a / 8), note((S)a % 7), note((U)(a * 10u)), note((U)(a * 28u));                 \
        note((U)(1u * a << n)), note(a >> n), note((S)a >> n);                                                \
        CONSTANT_SHIFTS(1), CONSTANT_SHIFTS(3), CONSTANT_SHIFTS(8), CONSTANT_SHIFTS(15), CONSTANT_SHIFTS(29); \
        note(a < b), note((S)a < (S)b), note((S)a >= 100), note(a > b ? a : b);                               \
        note(__builtin_add_overflow(a, b, &result)), note(__builtin_mul_overflow(a, b, &result));             \
        note(__builtin_mul_overflow((S)a, (S)b, (S *)&result)), note(result);                                 \
        note(__builtin_popcountll(a)), note(__builtin_clzll(b)), note(__builtin_ctzll(b));                    \
        note_float((S)a), note_double(a), note((S)((double)(S)a / 3)), note((U)((float)a / 3));               \
    }

INTEGERS(8)
INTEGERS(16)
INTEGERS(32)
INTEGERS(64)

#define FLOATS(Float, suffix)                                                                  \
    NOINLINE static void Float##s(void) {                                                      \
        Float x = (Float)(int32_t)sample() / 4096, y = sample() % 8 ? (int16_t)sample() : NAN; \
        note_##Float(x + y), note_##Float(x - y), note_##Float(x * y), note_##Float(x / y);    \
        note(x < y), note(x <= y), note(x > y), note(x >= y), note(x == y), note(x != y);      \
        note_##Float(floor##suffix(x)), note_##Float(sqrt##suffix(x));                         \
        note_##Float(ldexp##suffix(x, -140)), note_##Float(__builtin_powi##suffix(x, -2));     \
        note_float(x), note_double(x);                                                         \
    }

FLOATS(float, f)
FLOATS(double, )

typedef struct {
    uint8_t bytes[7];
} Odd;

// For AVR, clang passes an unnamed structure in one way and reads it in another.
#ifdef __AVR__
#define UNNAMED(odd) (&(odd))
#define NEXT_ODD(arguments) (*va_arg(arguments, Odd *))
#else
#define UNNAMED(odd) (odd)
#define NEXT_ODD(arguments) va_arg(arguments, Odd)
#endif

NOINLINE static void variadic(int count, ...) {
    va_list arguments;
    va_start(arguments, count);
    while (count--) note(va_arg(arguments, int64_t)), note(NEXT_ODD(arguments).bytes[6]);
    va_end(arguments);
}

static int compare_bytes(const void *a, const void *b) { return *(const uint8_t *)a - *(const uint8_t *)b; }

NOINLINE static void memory(void) {
    size_t size = 1 + sample() % 20;
    uint8_t *heap = malloc(size), stack[size];
    memset(stack, sample(), size);
    for (size_t i = 0; i < size; i++) heap[i] = sample() + stack[i];
    qsort(heap, size, 1, compare_bytes);
    variadic(2, (int64_t)heap[0], UNNAMED((Odd){.bytes[6] = heap[size / 2]}), -(int64_t)size, UNNAMED((Odd){0}));
    free(heap);
}

static void run(const char *name, void family(void)) {
    for (int i = 0; i < SAMPLES; i++) family();
    printf("%-8s %08" PRIx32 "\n", name, sum);
}

int main(void) {
    run("8 bits", integers_8), run("16 bits", integers_16), run("32 bits", integers_32), run("64 bits", integers_64);
    run("float", floats), run("double", doubles), run("memory", memory);
    printf("%d %u %ld %lld %hhx %zu %.3f %g\n", -32767, 65535u, -70000L, -(1LL << 40), 0x1ff, sizeof(Odd), 2.0625,
           1e10);
    printf("%lld\n", strtoll("-0x123456789", NULL, 0));
    return 3;
}
