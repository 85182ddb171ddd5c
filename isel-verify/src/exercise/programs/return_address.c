/* Each of these gives its own return address. */
void *in_leaf(void), *after_call(void);
__attribute__((noinline)) void *in_c(void) { return __builtin_return_address(0); }

static __attribute__((noinline)) void *from_one_place(void *(*function)(void)) { return OPAQUE(OPAQUE(function)()); }

static void check(const char *kind, void *(*function)(void)) {
  void *(*call)(void *(*)(void)) = OPAQUE(&from_one_place);
  testing("`llvm.returnaddress` %s", kind);
  void *found = call(function), *wanted = call(in_c);
  if (found != wanted) fail("it gives %p, not %p", found, wanted);
}

static void test(void) {
  check("in a leaf function", in_leaf);
  check("after a call", after_call);
}
