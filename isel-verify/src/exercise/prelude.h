/* What the C side of every test shares. */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

/* Wrong code may loop or wait for ever, so a signal ends any test that takes this long. */
#define PROCESSOR_SECONDS 3
#define ELAPSED_SECONDS 120
/* How long two threads wait for a busy machine to run them both at once. */
#define OVERLAP_SECONDS 15
/* A thread that sees the other's writes this often can't have been merely taking turns with it. */
#define ENOUGH_OVERLAPS 10000

/* Many a test is expected to crash. */
static void leave_no_core(void) { setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); }

static void limit_processor_time(int seconds) { setitimer(ITIMER_PROF, &(struct itimerval){{0}, {seconds}}, NULL); }

static void limit_time(void) {
  alarm(ELAPSED_SECONDS);
  limit_processor_time(PROCESSOR_SECONDS);
}

/* Runs two functions at once, on different processors. Gives 0 if there is only one. */
static int run_together(void (*first)(void), void *(*second)(void *)) {
  pthread_t thread;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  limit_processor_time(2 * OVERLAP_SECONDS + PROCESSOR_SECONDS);
#if defined __GLIBC__ && defined CPU_SET
  /* Left to itself, a busy scheduler may keep both on one processor. */
  cpu_set_t allowed, own, other;
  int cpu = sched_getcpu(), is_pinned = cpu >= 0 && sched_getaffinity(0, sizeof allowed, &allowed) == 0;
  if (is_pinned) {
    CPU_ZERO(&own);
    CPU_SET(cpu, &own);
    other = allowed;
    CPU_CLR(cpu, &other);
    if (CPU_COUNT(&other) == 0) return 0;
    pthread_attr_setaffinity_np(&attributes, sizeof other, &other);
  }
#endif
  if (sysconf(_SC_NPROCESSORS_ONLN) == 1 || pthread_create(&thread, &attributes, second, NULL) != 0) return 0;
#if defined __GLIBC__ && defined CPU_SET
  if (is_pinned) sched_setaffinity(0, sizeof own, &own);
#endif
  first();
  pthread_join(thread, NULL);
#if defined __GLIBC__ && defined CPU_SET
  if (is_pinned) sched_setaffinity(0, sizeof allowed, &allowed);
#endif
  pthread_attr_destroy(&attributes);
  return 1;
}
