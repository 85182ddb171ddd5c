// Each thread has its own copy of a variable in each model.
// clang-flags: -fPIC
#include <pthread.h>
#include <stdint.h>

#include "check.h"

#define MODEL(name) __thread __attribute__((tls_model(name)))
MODEL("global-dynamic") int general = 1;
static MODEL("local-dynamic") long long local[3] = {0, 0, 2};
MODEL("initial-exec") short initial = 3;
static MODEL("local-exec") char exec[70000];
static __thread _Alignas(64) double aligned = 4;
static pthread_barrier_t barrier;

// The arguments have to survive the calls that find the variables.
static NOINLINE void add(int a, int b, int c, double d) {
  general += a; local[2] += b; initial += c; exec[69999] += a; aligned += d;
}

static void *work(void *argument) {
  int id = (intptr_t)argument;
  add(id, 2 * id, 3 * id, id / 2.0);
  pthread_barrier_wait(&barrier);
  CHECK(general == 1 + id && local[2] == 2 + 2 * id && initial == 3 + 3 * id);
  CHECK(exec[69999] == id && aligned == 4 + id / 2.0);
  void *volatile address = &aligned;
  CHECK((uintptr_t)address % 64 == 0);
  return 0;
}

int main(void) {
  pthread_t threads[3];
  pthread_barrier_init(&barrier, 0, 4);
  for (intptr_t id = 0; id < 3; id++) CHECK(!pthread_create(&threads[id], 0, work, (void *)(id + 1)));
  work(0);
  for (int id = 0; id < 3; id++) pthread_join(threads[id], 0);
}
