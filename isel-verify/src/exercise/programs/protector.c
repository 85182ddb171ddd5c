/* `guarded` has a stack protector, and passes its array to `visit`. */
#ifdef __GLIBC__
#include <sys/auxv.h>
#endif

#define ARRAY_BYTES 16
/* A protector lies within this many bytes above the array. */
#define REACH 64

void guarded(void (*visit)(char *));

static uintptr_t secret;
static volatile uintptr_t *protector;

void __stack_chk_fail(void) { raise(SIGABRT); }

static void find(char *array) {
  protector = NULL;
  for (int offset = REACH; offset >= ARRAY_BYTES; offset -= sizeof secret)
    if (*(volatile uintptr_t *)(array + offset) == secret) protector = (uintptr_t *)(array + offset);
}

static void overrun(char *array) {
  find(array);
  *protector ^= 0x100;
}

static void run_over(void) { guarded(overrun); }

static __attribute__((noinline, optimize("stack-protector-all"))) void guarded_in_c(void (*visit)(char *)) {
  _Alignas(uintptr_t) char array[ARRAY_BYTES];
  visit(array);
}

/* Wipes what earlier calls have left on the stack, which may be the secret. */
static __attribute__((noinline)) void wipe(void) {
  volatile char below[1024];
  for (size_t i = 0; i < sizeof below; i++) below[i] = 0;
}

static void test(void) {
#ifdef __GLIBC__
  /* The library takes the secret from the kernel's random bytes, and clears the first. */
  memcpy((char *)&secret + 1, (char *)getauxval(AT_RANDOM) + 1, sizeof secret - 1);
#endif
  guarded_in_c(OPAQUE(&find));
  if (!secret || !protector) skip("the secret of C's own protector can't be found");
  wipe();
  guarded(find);
  if (!protector) fail("the frame doesn't hold C's secret; `guard_offset` may be wrong");
  if (!raises_signal(run_over)) fail("the function returns although its protector is overwritten");
}
