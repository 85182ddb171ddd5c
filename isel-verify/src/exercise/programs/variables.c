/* Each of ACCESSES is a variable and an offset, with four functions that reach that place. */
static void check(const char *kind, char *variable, int offset, char *(*address)(void), int32_t (*load)(void),
                  void (*store)(int32_t), int32_t (*index)(int32_t)) {
  static int32_t value = 1000;
  testing("%s variable, at offset %d", kind, offset);
  uintptr_t field = (uintptr_t)variable + offset, found = (uintptr_t)address();
  if (found != field) fail("its address comes out as %p, not %p", (void *)found, (void *)field);
  if (!variable || offset < 0) return;

  volatile int32_t *words = (int32_t *)field;
  words[0] = ++value;
  if (load() != value) fail("a load reads something else");
  store(++value);
  if (words[0] != value) fail("a store writes somewhere else");
  words[1] = ++value;
  if (index(1) != value) fail("a load with an index reads something else");
}

static void test(void) {
#define CHECK(name, kind, variable, offset) \
  extern char *address_##name(void); \
  extern int32_t load_##name(void), index_##name(int32_t); \
  extern void store_##name(int32_t); \
  check(kind, variable, offset, address_##name, load_##name, store_##name, index_##name);
  ACCESSES(CHECK)
}
