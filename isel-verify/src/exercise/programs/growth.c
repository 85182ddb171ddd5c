/* Each of FRAMES has an array of some size, and calls itself to a given depth. One of three macros chooses the test. */
#include <sys/mman.h>

typedef int32_t frame(int32_t, int32_t, int32_t, int32_t, int32_t, int32_t, int32_t, int32_t, int32_t, int32_t, int32_t,
                      int32_t, int32_t, int32_t);

static void descend(frame *function, int32_t depth, int32_t bytes) {
  int32_t wanted = depth;
  for (int32_t i = 2; i < 14; i++) wanted += i * (100 + i);
  if (function(depth, bytes, 102, 103, 104, 105, 106, 107, 108, 109, 110, 111, 112, 113) != wanted)
    fail("it loses an argument, a variable or its result");
}

#ifdef INLINE
static frame *subject;
static int32_t subject_bytes;
static void run_subject(void) { descend(subject, 0, subject_bytes); }

/* Makes the system map this much of the stack, and gives the top of that part. */
static __attribute__((noinline)) uintptr_t map_stack(int32_t bytes) {
  volatile char array[bytes];
  for (int32_t i = bytes - 1; i >= 0; i--) array[i] = 0;
  return OPAQUE((uintptr_t)array) + bytes;
}

static void check(frame *function, int32_t bytes) {
  /* What the calls on the way to the function may take. */
  const uintptr_t slack = 2048, page = sysconf(_SC_PAGESIZE);
  descend(function, 2, bytes);
  subject = function, subject_bytes = bytes;
  /* This also binds the library's functions, which takes more stack than the slack. */
  if (raises_signal(run_subject)) fail("it faults although there is no guard page");
  uintptr_t top = map_stack(2 * bytes);
  for (uintptr_t guard = ((top - slack) & -page) - page; guard >= top - bytes + slack; guard -= page) {
    if (mprotect((void *)guard, page, PROT_NONE) != 0) skip("a page of the stack can't be protected");
    int faults = raises_signal(run_subject);
    mprotect((void *)guard, page, PROT_READ | PROT_WRITE);
    if (!faults) fail("it jumps over a guard page that lies %d bytes down", (int)(top - guard));
  }
}
#endif

#ifdef ROUTINE
extern volatile uintptr_t probed;

static void check(frame *function, int32_t bytes) {
  /* More than the rest of any frame here. */
  const uintptr_t slack = 1024;
  probed = 0;
  descend(function, 2, bytes);
  if (probed < bytes || probed > bytes + slack) fail("the routine is told of %lu bytes", (unsigned long)probed);
}
#endif

#ifdef SPLIT
/* Twice the usual limit of a stack, so that it takes many segments. */
#define TOTAL_BYTES (16 << 20)

static void check(frame *function, int32_t bytes) {
  descend(function, 0, bytes);
  descend(function, TOTAL_BYTES / bytes, bytes);
  /* Only a dynamic array takes this size, which no segment has room for. */
  descend(function, 1, 4 * TOTAL_BYTES);
}
#endif

static void test(void) {
#define CHECK(name, kind, bytes) \
  extern frame name; \
  testing("a function with a %s array of %d bytes", kind, bytes); \
  check(name, bytes);
  FRAMES(CHECK)
}
