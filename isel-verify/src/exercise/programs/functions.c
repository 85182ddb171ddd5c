/* Each of FUNCTIONS adds its `addend` to its argument. Three more take its address, call it and tail-call it. */
static void check(const char *kind, void *function, int addend, void *(*address)(void), int32_t (*call)(int32_t),
                  int32_t (*jump)(int32_t)) {
  testing("%s function", kind);
  if (address() != function) fail("its address comes out as %p, not %p", address(), function);
  if (!function) return;
  if (call(20) != 40 + 2 * addend) fail("a call of it gives the wrong result");
  if (jump(30) != 30 + addend) fail("a tail call of it gives the wrong result");
}

static void test(void) {
#define CHECK(name, kind, addend) \
  extern void *const name##_address, *address_##name(void); \
  extern int32_t call_##name(int32_t), jump_##name(int32_t); \
  check(kind, name##_address, addend, address_##name, call_##name, jump_##name);
  FUNCTIONS(CHECK)
}
