// Accesses through `fs`, atomics of two words without a library, far data and calls without stubs.
// clang-flags: -mcx16 -mcmodel=medium -fno-plt
#include "check.h"

_Thread_local signed char narrow = -2;
_Thread_local double real = 1.5;
static volatile char far[100000];
unsigned __int128 pair;
int getpid(void);

#define THROUGH_FS(variable) (*(volatile __seg_fs __typeof__(variable) *)((char *)&variable - thread))

int main(void) {
  char *thread = *(char *__seg_fs *)0;
  CHECK(THROUGH_FS(narrow) == -2L && THROUGH_FS(real) == 1.5 && (unsigned char)THROUGH_FS(narrow) == 254UL);
  THROUGH_FS(narrow) = 9;
  CHECK(*(volatile signed char *)&narrow == 9);

  __atomic_store_n(&pair, ~0UL, __ATOMIC_SEQ_CST);
  CHECK(__sync_fetch_and_add(&pair, 1) == ~0UL && __atomic_load_n(&pair, __ATOMIC_ACQUIRE) >> 64 == 1);
  CHECK(!__sync_bool_compare_and_swap(&pair, 0, 5));

  far[99999] = getpid() > 0;
  CHECK(far[99999] == 1);
  return 0;
}
