/* Each of ACCESSES exchanges a value with memory: `far` at an address in SPACE, and `near` at an ordinary one. */
#ifndef __clang__
#error it needs `--clang`
#endif

typedef void exchange(uintptr_t address, uint64_t *value);

#define NOISE 0x91a2b3c4d5e6f788
static uint64_t cell;
static uintptr_t address;
static int is_found;

static void look(void) { is_found = *(volatile __attribute__((address_space(SPACE))) uint64_t *)address == NOISE; }

static int starts_at(uintptr_t base) {
  cell = NOISE, address = (uintptr_t)&cell - base;
  return !raises_signal(look) && is_found;
}

static void check(const char *type, exchange *far, exchange *near) {
  testing("`%s` in address space %d", type, SPACE);
  uint64_t found = ~NOISE, wanted = ~NOISE, wanted_cell = NOISE;
  cell = NOISE;
  far(address, &found);
  near((uintptr_t)&wanted_cell, &wanted);
  if (found != wanted) fail("a load reads something else");
  if (cell != wanted_cell) fail("a store writes something else");
}

static void test(void) {
  if (!starts_at(0) && !starts_at((uintptr_t)__builtin_thread_pointer()))
    skip("address space %d starts neither at 0 nor at the thread pointer", SPACE);
#define CHECK(index, type) extern exchange far_##index, near_##index; check(type, far_##index, near_##index);
  ACCESSES(CHECK)
}
