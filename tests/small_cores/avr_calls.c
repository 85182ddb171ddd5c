// One compiler builds this with CALLEE and another without, so the two must agree on every call. It exits with the
// number of the first check that fails.
#include <stdarg.h>
#include <stdint.h>

#define PORT(address) (*(volatile uint8_t *)(address))

typedef struct { uint8_t bytes[3]; } Three;
typedef struct { uint8_t bytes[5]; } Five;
typedef struct { uint8_t bytes[20]; } Large;

uint8_t narrow(uint8_t a, uint32_t b, int8_t c);
uint64_t overflowing(uint64_t a, uint64_t b, uint32_t c, uint8_t d, uint16_t e);
Three three(uint8_t first, Three from);
Five five(Five from, uint8_t last);
uint8_t large(Large from, uint8_t index);
int32_t variadic(int count, ...);
int32_t quotients(int32_t a, int16_t b, uint8_t c, uint8_t d);
int is_less(float a, float b);
uint16_t from_flash(uint8_t index);
uint8_t (*chosen(void))(uint8_t, uint32_t, int8_t);
uint8_t constant(void);
extern volatile uint8_t ticks, constructed;

#ifdef CALLEE
uint8_t narrow(uint8_t a, uint32_t b, int8_t c) { return a + (b >> 24) + c; }
uint64_t overflowing(uint64_t a, uint64_t b, uint32_t c, uint8_t d, uint16_t e) { return a - b + c + d + e; }
Three three(uint8_t first, Three from) { return (Three){{first, from.bytes[2], from.bytes[1]}}; }
Five five(Five from, uint8_t last) { return (Five){{from.bytes[4], 0, from.bytes[0], 0, last}}; }
uint8_t large(Large from, uint8_t index) { return from.bytes[index]; }
int32_t quotients(int32_t a, int16_t b, uint8_t c, uint8_t d) { return a / b + a % 1000 + b / c + b % d + c / d + c % d; }
int is_less(float a, float b) { return a < b; }
uint8_t (*chosen(void))(uint8_t, uint32_t, int8_t) { return narrow; }

int32_t variadic(int count, ...) {
    va_list values;
    va_start(values, count);
    int32_t sum = 0;
    while (count--) sum += va_arg(values, int), sum -= va_arg(values, int32_t);
    va_end(values);
    return sum;
}

static const __flash uint16_t WORDS[] = {0x1234, 0xfedc, 0x8001};
uint16_t from_flash(uint8_t index) { return WORDS[index]; }

__attribute__((naked)) uint8_t constant(void) { __asm__ volatile("ldi r24, 42\n\tret"); }

volatile uint8_t ticks, constructed;
__attribute__((constructor)) static void construct(void) { constructed = 1; }

// Timer 0 has reached its limit.
__attribute__((signal)) void __vector_16(void) { ticks = narrow(ticks, 0, 1); }
#else
#define CHECK(condition) if (number++, !(condition)) PORT(0x4a) = number

int main(void) {
    uint8_t number = 0;
    CHECK(constructed && constant() == 42);
    PORT(0x44) = 2, PORT(0x45) = 2, PORT(0x47) = 40, PORT(0x6e) = 2;
    __asm__ volatile("sei");
    while (ticks < 100) {
        number = 1;
        CHECK(chosen()(1, 0x07000000, -3) == 5);
        CHECK(overflowing(0x100000000000, 1, 0x20000, 3, 0x400) == 0x100000020402);
        Three t = three(9, (Three){{1, 2, 3}});
        CHECK(t.bytes[0] == 9 && t.bytes[1] == 3 && t.bytes[2] == 2);
        Five f = five((Five){{1, 2, 3, 4, 5}}, 6);
        CHECK(f.bytes[0] == 5 && f.bytes[2] == 1 && f.bytes[4] == 6);
        CHECK(large((Large){.bytes[19] = 7}, 19) == 7);
        CHECK(variadic(2, 1, 100000L, -2, 5L) == -100006);
        CHECK(quotients(-1234567, 1000, 200, 7) == -1234 - 567 + 5 + 6 + 28 + 4);
        CHECK(is_less(-1, 2) && !is_less(2, 1) && !is_less(256, 256));
        CHECK(from_flash(1) == 0xfedc);
    }
    PORT(0x4a) = 0;
}
#endif
