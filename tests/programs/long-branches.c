// Branches forwards and backwards over more code than a short one reaches.
#include "check.h"

#define FAR __asm__ volatile(".rept 40000\n nop\n .endr")

__attribute__((noinline)) int count(int rounds, int skip) {
  int sum = 0;
  for (int round = 0; round < rounds; round++) {
    if (round != skip) {
      FAR;
      sum += round;
    } else {
      sum += 100;
      FAR;
    }
  }
  return sum;
}

int main(void) {
  CHECK(count(0, 0) == 0);
  CHECK(count(5, 2) == 108);
  CHECK(count(4, 9) == 6);
  return 0;
}
