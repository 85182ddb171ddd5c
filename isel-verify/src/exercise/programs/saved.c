/* Each of OVERWRITTEN loads a register, and restores it only if it is `saved`. Each of KEPT holds a value in a `saved`
   register while it calls `use_every_register`, and gives the address of what is left. */
#define EIGHT(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
/* More than any processor has registers in one bank. The numbers are octal. */
#define MANY(X) \
  EIGHT(X, 00) EIGHT(X, 01) EIGHT(X, 02) EIGHT(X, 03) EIGHT(X, 04) EIGHT(X, 05) EIGHT(X, 06) EIGHT(X, 07) EIGHT(X, 010)
#define COUNT 72

static volatile uintptr_t words[COUNT];
static volatile double floats[COUNT];
static __thread volatile int own_to_thread = 7;
/* As a float of any width, it is an ordinary number. */
static const _Alignas(16) unsigned char noise[16] = "\x91\xa2\xb3\x44\xd5\xe6\xf7\xc1\x29\x3a\x4b\x5c\x6d\x7e\x8f\x40";

#define LOAD(n) uintptr_t word##n = words[n]; double float##n = floats[n];

CONVENTION void use_every_register(void) {
  MANY(LOAD)
#define STORE(n) words[n] = word##n, floats[n] = float##n;
  MANY(STORE)
}

typedef CONVENTION void overwriter(const void *);

/* The loop makes it worth the compiler's while to keep these values in registers across the call. */
static __attribute__((noinline)) int survives(overwriter *function) {
  MANY(LOAD)
  int is_intact = 1;
  for (int round = OPAQUE(2); round > 0; round--) {
    function(noise);
#define COMPARE(n) is_intact &= (words[n] == word##n) & (floats[n] == float##n);
    MANY(COMPARE)
  }
  return is_intact && own_to_thread == 7;
}

/* A compiler may use a saved register for the spills and comparisons above. These functions have less need to. */
static volatile uintptr_t words_after[COUNT];
static volatile double floats_after[COUNT];

#define COPY(n) words_after[n] = word##n, floats_after[n] = float##n;
#define COPIES_ACROSS(count, values, copies) \
  static __attribute__((noinline)) CONVENTION int copies_##count(overwriter *function) { \
    values \
    for (int round = OPAQUE(2); round > 0; round--) { function(noise); copies } \
    for (int i = 0; i < count; i++) \
      if (words_after[i] != words[i] || floats_after[i] != floats[i]) return 0; \
    return 1; \
  }
COPIES_ACROSS(8, EIGHT(LOAD, 00), EIGHT(COPY, 00))
COPIES_ACROSS(16, EIGHT(LOAD, 00) EIGHT(LOAD, 01), EIGHT(COPY, 00) EIGHT(COPY, 01))

static void check_overwritten(const char *name, int is_saved, overwriter *function) {
  testing("a function that uses `%s`, which is %sin `saved`", name, is_saved ? "" : "not ");
  if (!survives(function) || !copies_8(function) || !copies_16(function)) fail("its caller in C loses a value");
}

static void check_kept(const char *name, size_t size, void *(*function)(const void *)) {
  testing("a value that is kept across a call in `%s`, which is in `saved`", name);
  if (memcmp(function(noise), noise, size) != 0) fail("the callee in C overwrites it");
}

static void test(void) {
  for (int i = 0; i < COUNT; i++) words[i] = 0x01010101u * (i + 1), floats[i] = (i + 1) / 7.0;
#define CHECK_KEPT(function, name, size) extern void *function(const void *); check_kept(name, size, function);
  KEPT(CHECK_KEPT)
#define CHECK_OVERWRITTEN(function, name, is_saved) \
  extern overwriter function; \
  check_overwritten(name, is_saved, function);
  OVERWRITTEN(CHECK_OVERWRITTEN)
}
