/* What no single instruction shows: start-up, symbols, calls, frames, jump tables and the runtime library.
   It prints the name of each part before it tries it, so the last name is what went wrong. */
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define APART __attribute__((noinline))
#define OPAQUE(value) ({ __typeof__(value) volatile hidden = (value); hidden; })
#define EXPECT(test) ((test) ? (void)0 : exit(1))

static volatile int first_value = 1234, cleared, constructed;
static volatile int *volatile to_first_value = &first_value;
__attribute__((constructor)) static void construct(void) { constructed = 1; }

APART static int32_t many(int8_t a, int32_t b, int16_t c, int64_t d, int e, int f, int g, int h, int i, uint8_t j) {
  return a + 2 * b + 3 * c + (int32_t)(d >> 32) + e - f + g - h + i + j;
}

APART static int64_t sum(int count, ...) {
  va_list arguments;
  va_start(arguments, count);
  int64_t total = 0;
  while (count--) total += va_arg(arguments, int), total += va_arg(arguments, int64_t);
  va_end(arguments);
  return total;
}

struct triple { int16_t a; int32_t b, c; };
APART static struct triple rotated(struct triple it) { return (struct triple){it.c, it.a, it.b}; }

APART static int nested(int depth) {
  volatile char fixed[20], varying[depth + 1];
  fixed[19] = varying[depth] = depth;
  return depth ? nested(depth - 1) + fixed[19] + varying[depth] : 0;
}

APART static int chosen(int choice) {
  switch (choice) {
    case 0: return first_value;
    case 1: return cleared + 5;
    case 2: return nested(1);
    case 3: return constructed << 4;
    case 4: return -first_value;
    case 5: return first_value ^ 7;
    default: return 9;
  }
}

int main(void) {
  puts("=first values of variables");
  EXPECT(*to_first_value == 1234 && cleared == 0 && constructed == 1);
  puts("=arguments and results");
  EXPECT(OPAQUE(&many)(-1, 100000, -300, (int64_t)7 << 32, 1, 2, 3, 4, 5, 200) == 199309);
  struct triple it = OPAQUE(&rotated)((struct triple){1, 70000, 3});
  EXPECT(it.a == 3 && it.b == 1 && it.c == 70000);
  puts("=variadic calls");
  EXPECT(sum(OPAQUE(3), 1, (int64_t)1 << 40, 2, (int64_t)-5, 3, (int64_t)9) == ((int64_t)1 << 40) + 10);
  puts("=stack frames");
  EXPECT(nested(OPAQUE(4)) == 20);
  puts("=jump tables");
  static const int expected[] = {1234, 5, 2, 16, -1234, 1234 ^ 7, 9};
  for (int i = 0; i < 7; i++) EXPECT(chosen(OPAQUE(i)) == expected[i]);
  puts("=calls of library routines");
  EXPECT(OPAQUE((int32_t)-123456) * OPAQUE(321) / OPAQUE(7) == -5661339);
  EXPECT(OPAQUE((uint64_t)0xfedcba9876543210) % OPAQUE((uint32_t)1000003) == 0xfedcba9876543210 % 1000003);
  EXPECT(OPAQUE(1.5f) * OPAQUE(2.5f) == 3.75f && OPAQUE(1.0f) < OPAQUE(2.0f));
  puts("=passed");
  return 0;
}
