/* Each thread stores 1, 2, 3 and so on to its own counter, and after each store notes what the other's holds. */
int32_t store_then_load(int32_t *own, int32_t *other, int32_t value);

#define STEPS 50000

static struct thread {
  _Alignas(256) int32_t counter;
  int is_ready;
  _Alignas(256) int32_t seen[STEPS + 2];
} threads[2];

static int32_t (*step_of)(int32_t *, int32_t *, int32_t);

static int32_t in_c(int32_t *own, int32_t *other, int32_t value) {
  __atomic_store_n(own, value, __ATOMIC_SEQ_CST);
  return __atomic_load_n(other, __ATOMIC_SEQ_CST);
}

static void count(struct thread *own, struct thread *other) {
  __atomic_store_n(&own->is_ready, 1, __ATOMIC_RELAXED);
  while (!__atomic_load_n(&other->is_ready, __ATOMIC_RELAXED)) {}
  for (int32_t step = 1; step <= STEPS; step++) own->seen[step] = step_of(&own->counter, &other->counter, step);
}

static void first(void) { count(&threads[0], &threads[1]); }
static void *second(void *unused) { return count(&threads[1], &threads[0]), unused; }

static int is_reordered(int32_t (*function)(int32_t *, int32_t *, int32_t), int enough, time_t deadline) {
  step_of = function;
  for (int overlaps = 0; overlaps < enough;) {
    memset(threads, 0, sizeof threads);
    if (time(NULL) > deadline || !run_together(first, second)) skip("the machine didn't run two threads at once");
    for (int32_t step = 1; step <= STEPS; step++) {
      /* The other thread's next store came after this load, so its next load must see this store. */
      uint32_t seen = threads[0].seen[step];
      if (seen > STEPS) fail("a load gives a value that was never stored");
      if (seen < STEPS && threads[1].seen[seen + 1] < step) return 1;
      overlaps += seen != threads[0].seen[step - 1];
    }
  }
  return 0;
}

static void test(void) {
  testing("two threads that each store a variable and then load the other's");
  time_t deadline = time(NULL) + OVERLAP_SECONDS;
  if (!is_reordered(store_then_load, ENOUGH_OVERLAPS, deadline)) return;
  /* An emulator may be weaker than its processor. C gets a longer trial, so that luck can't hide that. */
  if (is_reordered(in_c, 20 * ENOUGH_OVERLAPS, deadline)) skip("the machine reorders the C compiler's code too");
  fail("both miss the other's store");
}
