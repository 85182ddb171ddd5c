// Runs each case on the same sets of operands, and prints a digest of the memory that it leaves.
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { ROUNDS = 200, TYPES = 9, OPERANDS = 7, SMALL = OPERANDS - 1, BYTES = 32, WORDS = 64 };

extern void (*const cases[])(void *operands, void *p);

static uint32_t draw(void) {
  static uint64_t state = 1;
  state = state * 6364136223846793005u + 1442695040888963407u;
  return state >> 32;
}

// Often a number that the cases compare with, or the same as the last.
static int64_t integer(void) {
  static const int64_t edges[] = {0, 0, 1, -1, 4, 5, 6, -5, 127, 128, 255, 1000, 65535, INT32_MIN, INT64_MIN, INT64_MAX};
  static int64_t last;
  if (draw() % 4 == 0) return last;
  if (draw() % 3 != 0) return last = edges[draw() % 16];
  uint64_t high = draw();
  return last = high << 32 | draw();
}

static double real(void) {
  static const double edges[] = {0.0, -0.0, 1.0, -2.5, 0.5, 1e10, INFINITY, NAN};
  return draw() % 4 ? edges[draw() % 8] : (int32_t)draw() / 64.0;
}

#define FILL(row, type, any)                                           \
  for (int operand = 0; operand < OPERANDS; operand++)                 \
    for (unsigned at = 0; at < BYTES; at += sizeof(type)) {            \
      type lane = operand == SMALL ? (type)(1 + draw() % 7) : (type)(any); \
      memcpy(&operands[round][row][operand][at], &lane, sizeof lane);  \
    }

int main(void) {
  static _Alignas(BYTES) char operands[ROUNDS][TYPES][OPERANDS][BYTES];
  static uint32_t before[ROUNDS][WORDS];
  for (int round = 0; round < ROUNDS; round++) {
    FILL(0, int8_t, integer()) FILL(1, int16_t, integer()) FILL(2, int32_t, integer()) FILL(3, int64_t, integer())
    FILL(5, float, real()) FILL(6, double, real())
#ifdef __x86_64__
    FILL(4, __int128, integer() ^ (unsigned __int128)integer() << 64) FILL(7, long double, real()) FILL(8, __float128, real())
#endif
    for (int word = 0; word < WORDS; word++) before[round][word] = integer();
  }
  for (int index = 0; cases[index]; index++) {
    uint32_t digest = 0;
    for (int round = 0; round < ROUNDS; round++) {
      _Alignas(BYTES) uint32_t memory[WORDS];
      memcpy(memory, before[round], sizeof memory);
      cases[index](operands[round], memory + WORDS / 2);
      for (int word = 0; word < WORDS; word++) digest = ((digest << 5 | digest >> 27) ^ memory[word]) * 16777619;
    }
    printf("%08x\n", digest);
  }
}
