/* Each of FRAMES has `fill` write its variables, calls `disturb`, and has `inspect` look at them again. */
typedef int32_t frame(int32_t, int32_t, int32_t, int32_t, int32_t, int32_t, int32_t, int32_t, int32_t, int32_t, int32_t,
                      int32_t, int32_t, int32_t);
#define FIRST_ARGUMENT 21

static unsigned char pattern(const unsigned char *at) { return (uintptr_t)at % 251; }

void fill(unsigned char *array, int32_t length, int32_t align) {
  if ((uintptr_t)array % align) fail("a variable lies at %p; the frame's `align` is more than C keeps", array);
  for (int32_t i = 0; i < length; i++) array[i] = pattern(array + i);
}

void inspect(unsigned char *array, int32_t length) {
  for (int32_t i = 0; i < length; i++)
    if (array[i] != pattern(array + i))
      fail("a call overwrites byte %d of a variable; the convention's `home_area` may be too small", (int)i);
}

/* The compiler realigns the stack only for a variable that needs more than it counts on. */
#define CHECK_ALIGNMENT(bytes) \
  static __attribute__((noinline)) void check_alignment_##bytes(void) { \
    _Alignas(bytes) volatile char variable[bytes] = {0}; \
    if (OPAQUE((uintptr_t)variable) % bytes) \
      fail("C counts on a stack that is aligned to %d bytes at a call; the frame's `align` is too small", bytes); \
  }
CHECK_ALIGNMENT(4) CHECK_ALIGNMENT(8) CHECK_ALIGNMENT(16) CHECK_ALIGNMENT(32)

/* A variadic function saves its registers, in the home area if there is one. */
void disturb(int32_t count, ...) {
  check_alignment_4(), check_alignment_8(), check_alignment_16(), check_alignment_32();
  va_list list;
  va_start(list, count);
  va_list *escaped = OPAQUE(&list);
  for (int32_t i = 0; i < count; i++)
    if (va_arg(*escaped, int32_t) != FIRST_ARGUMENT + i) fail("argument %d doesn't survive being passed on", (int)i + 1);
  va_end(list);
}

/* The padding gives the stack pointer each remainder that C allows. */
static __attribute__((noinline)) void call_below(int padding, frame *function) {
  volatile char own[padding];
  for (int i = 0; i < padding; i++) own[i] = i;
  if (function(FIRST_ARGUMENT, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34) != 34)
    fail("it doesn't find its last argument");
  for (int i = 0; i < padding; i++)
    if (own[i] != i) fail("it overwrites its caller's frame");
}

static void test(void) {
#define CHECK(name, summary) \
  extern frame name; \
  testing(summary); \
  for (int padding = 4; padding <= 64; padding += 4) call_below(padding, name);
  FRAMES(CHECK)
}
