// Prints checksums of many kinds of computation. It needs no library but libgcc, and makes Linux's system calls itself.
#include <stdarg.h>
#include <stdint.h>

#define APART __attribute__((noinline))

static long system_call(long number, long first, const void *second, long third) {
#ifdef __mips__
  register long v0 __asm__("$2") = 4000 + number, a0 __asm__("$4") = first, a2 __asm__("$6") = third;
  register const void *a1 __asm__("$5") = second;
  __asm__ volatile("syscall" : "+r"(v0) : "r"(a0), "r"(a1), "r"(a2)
                   : "memory", "$1", "$3", "$7", "$8", "$9", "$10", "$11", "$12", "$13", "$14", "$15", "$24", "$25", "hi", "lo");
  return v0;
#else
  register long a7 __asm__("a7") = number == 1 ? 93 : 64, a0 __asm__("a0") = first, a2 __asm__("a2") = third;
  register const void *a1 __asm__("a1") = second;
  __asm__ volatile("ecall" : "+r"(a0) : "r"(a7), "r"(a1), "r"(a2) : "memory");
  return a0;
#endif
}

static uint64_t state = 88172645463325252u, sum;

APART static uint64_t draw(void) {
  state ^= state << 13, state ^= state >> 7, state ^= state << 17;
  return (int64_t)state >> (state >> 20 & 63);
}

static void mix(uint64_t value) { sum = (sum << 7 | sum >> 57) + value * 0x9e3779b1u; }

static void report(void) {
  char line[17];
  for (int i = 0; i < 16; i++) line[i] = "0123456789abcdef"[sum >> 4 * i & 15];
  line[16] = '\n';
  sum = system_call(4, 1, line, sizeof line);
}

#define INTEGERS(T) \
  APART static void integers_##T(T a, T b, int choice) { \
    switch (choice) { \
      case 0: mix((T)(a + b)), mix((T)(a - b)), mix((T)(a * b)); break; \
      case 1: if (b && b != (T)-1) mix(a / b), mix(a % b); break; \
      case 2: mix((T)(a << (b & 7))), mix(a >> (b & (8 * sizeof a - 1))), mix(~(a | b)); break; \
      case 3: mix(a < b), mix(a >= 100), mix(a == b), mix(a > 0 ? a : b); break; \
      case 4: mix(a / 7), mix(a & 0x7ff0), mix(a ^ 0x1234), mix((int64_t)(int32_t)a * (int32_t)b + sum); break; \
      case 5: mix(__builtin_clz(a | 1)), mix(__builtin_bswap32(a)), mix(__builtin_popcount(b)); break; \
      default: mix(sum - (uint64_t)(uint32_t)a * (uint32_t)b); \
    } \
  }
#define FOR_INTEGERS(X) X(int8_t) X(uint8_t) X(int16_t) X(uint16_t) X(int32_t) X(uint32_t) X(int64_t) X(uint64_t)
FOR_INTEGERS(INTEGERS)

#define FLOATS(T) \
  static void mix_##T(T value) { mix(((union { double real; uint64_t bits; }){value}).bits); } \
  APART static void floats_##T(T a, T b) { \
    mix_##T(a + b), mix_##T(a - b), mix_##T(a * b + 3), mix_##T(a / (b * b + 1)), mix_##T(-a), mix_##T(__builtin_fabs(b)); \
    mix(a < b), mix(a >= b), mix(a == b), mix_##T(a > 5 ? a : b), mix((int32_t)(a / 4)), mix((int64_t)b); \
  }
FLOATS(float)
FLOATS(double)

static struct __attribute__((packed)) { char pad; uint32_t word; uint16_t half; uint64_t wide; unsigned low : 5, high : 19; } packed[5];

APART static uint64_t total(int count, ...) {
  va_list arguments;
  va_start(arguments, count);
  uint64_t result = va_arg(arguments, double) * 8;
  while (count--) result += va_arg(arguments, uint64_t);
  va_end(arguments);
  return result;
}

APART static uint32_t tree(uint32_t value, int depth) { return depth ? tree(value + 1, depth - 1) ^ tree(value * 3, depth - 1) : value; }

void _start(void) {
#define CALL(T) for (int i = 0; i < 140; i++) integers_##T(draw(), draw(), i % 7); report();
  FOR_INTEGERS(CALL)
  for (int i = 0; i < 40; i++) floats_float((int32_t)draw() / 16.f, (int16_t)draw()), floats_double((int32_t)draw(), (int64_t)draw() / 3.);
  report();
  for (int i = 0; i < 40; i++) {
    __typeof__(&packed[0]) volatile one = &packed[i % 5], other = &packed[i * 3 % 5];
    one->word = draw(), one->half = draw(), one->wide = draw(), one->high = draw();
    mix(other->word + other->half + other->wide + other->high + other->low++);
  }
  uint32_t (*volatile indirect)(uint32_t, int) = tree;
  mix(total(3, 2.5, draw(), draw(), draw())), mix(indirect(draw(), 6));
#ifdef __mips__
  static uint32_t counter = 5;
  mix(__atomic_fetch_add(&counter, 3, __ATOMIC_SEQ_CST)), mix(__sync_val_compare_and_swap(&counter, 8, 1)), mix(counter);
#endif
  report();
  system_call(1, 42, 0, 0);
}
