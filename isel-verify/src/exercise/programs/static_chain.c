/* It gives its static chain, moved on by its argument. */
char *add_to_chain(int32_t offset);

void ignore_chain(void) {}

static void test(void) {
  static char chain[8];
  char *(*function)(int32_t) = OPAQUE(&add_to_chain);
  testing("a call from C with a static chain");
  if (__builtin_call_with_static_chain(function(5), chain) != chain + 5)
    fail("the place for `is_nest` isn't the one that C uses");
}
