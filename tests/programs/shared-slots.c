// Objects of disjoint scopes share a slot, which suits each of them, and a value read from one outlives it.
#include <stdint.h>

#include "check.h"

static volatile uintptr_t last;

NOINLINE static void fill(void *object, int size, int byte) {
  last = (uintptr_t)object;
  for (int i = 0; i < size; i++) ((volatile char *)object)[i] = byte;
}

NOINLINE static int one_after_another(int addend) {
  int kept[4], early, late;
  fill(kept, sizeof kept, 1);
  {
    int large[50];
    fill(large, sizeof large, 2);
    early = large[3];
  }
  uintptr_t first = last;
  {
    _Alignas(64) volatile int aligned[8];
    aligned[3] = addend;
    early += aligned[3];
    fill((void *)aligned, sizeof aligned, 3);
    CHECK(last % 64 == 0);
    late = aligned[7];
  }
#ifdef __OPTIMIZE__
  CHECK(last == first);
#endif
  return early + late + kept[3];
}

int main(void) { CHECK(one_after_another(0x10) == 0x06060616); }
