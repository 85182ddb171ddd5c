// Threads update neighbouring cells of every size; a lost update or a damaged neighbour shows in the totals.
#include <pthread.h>
#include <stdint.h>

#include "check.h"

enum { THREADS = 4, ROUNDS = 5000 };

#define CELLS(T) struct { T sum[THREADS], shared, swapped, greatest, bits; }
static CELLS(uint8_t) bytes;
static CELLS(int16_t) halves;
static CELLS(uint32_t) words;
static CELLS(uint64_t) longs;
static _Atomic float single;
static _Atomic double twice;
static _Atomic struct Triple { int a, b, c, d, e; } large;
static char lock;
static long guarded;

#define WORK(cells) do { \
    __atomic_fetch_add(&cells.sum[id], 3, __ATOMIC_RELAXED); \
    __atomic_fetch_sub(&cells.shared, 1, __ATOMIC_SEQ_CST); \
    __atomic_fetch_xor(&cells.bits, 1 << id, __ATOMIC_ACQ_REL); \
    __atomic_fetch_max(&cells.greatest, (round + id) % 100, __ATOMIC_RELEASE); \
    __auto_type seen = __atomic_load_n(&cells.swapped, __ATOMIC_ACQUIRE); \
    while (!__atomic_compare_exchange_n(&cells.swapped, &seen, seen + 5, 0, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)) {} \
  } while (0)

#define VERIFY(cells) do { \
    typedef __typeof__(cells.shared) T; \
    for (int id = 0; id < THREADS; id++) CHECK(cells.sum[id] == (T)(3 * ROUNDS)); \
    CHECK(cells.shared == (T)(-THREADS * ROUNDS) && cells.swapped == (T)(5 * THREADS * ROUNDS)); \
    CHECK(cells.greatest == 99 && cells.bits == 0); \
  } while (0)

static void *work(void *argument) {
  int id = (intptr_t)argument;
  for (int round = 0; round < ROUNDS; round++) {
    WORK(bytes); WORK(halves); WORK(words); WORK(longs);
    single += 1;
    twice -= 0.5;
    struct Triple old = large;
    while (!__c11_atomic_compare_exchange_weak(&large, &old, ((struct Triple){old.a + 1, 0, 0, 0, old.e - 1}), 5, 5)) {}
    while (__atomic_exchange_n(&lock, 1, __ATOMIC_ACQUIRE)) sched_yield();
    guarded++;
    __atomic_store_n(&lock, 0, __ATOMIC_RELEASE);
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
  }
  return 0;
}

int main(void) {
  pthread_t threads[THREADS];
  for (intptr_t id = 0; id < THREADS; id++) CHECK(!pthread_create(&threads[id], 0, work, (void *)id));
  for (int id = 0; id < THREADS; id++) pthread_join(threads[id], 0);
  VERIFY(bytes); VERIFY(halves); VERIFY(words); VERIFY(longs);
  struct Triple last = large;
  CHECK(single == THREADS * ROUNDS && twice == -0.5 * THREADS * ROUNDS);
  CHECK(last.a == THREADS * ROUNDS && last.e == -last.a && guarded == last.a);
}
