/* Each of VARIABLES starts as the numbers `first` and `first + 1`. Its address is `known`, if C can name it. */
static void check(const char *kind, int first, struct variable *known, struct variable *(*address)(void),
                  int32_t (*exchange)(int32_t)) {
  testing("%s", kind);
  volatile struct variable *found = address();
  if (known && found != known) fail("its address comes out as %p, not %p", found, known);
  if (found->first != first || exchange(-1) != first + 1) fail("a new thread doesn't find its first value there");
  if (found->last != -1) fail("a store writes somewhere else");
}

static void *check_all(void *unused) {
#define CHECK(name, kind, first, known) \
  extern struct variable *address_##name(void); \
  extern int32_t exchange_##name(int32_t); \
  check(kind, first, known, address_##name, exchange_##name);
  VARIABLES(CHECK)
  return unused;
}

static void test(void) {
  pthread_t thread;
  check_all(NULL);
  if (pthread_create(&thread, NULL, check_all, NULL) != 0) skip("no second thread can be started");
  pthread_join(thread, NULL);
}
