/* One of these macros chooses the test. */
#include <fenv.h>
#include <setjmp.h>

#ifdef ROUNDING
int32_t rounding_mode(void);

static void test(void) {
  static const int modes[] = {FE_TOWARDZERO, FE_TONEAREST, FE_UPWARD, FE_DOWNWARD};
  for (int number = 0; number < 4; number++) {
    /* The flags often share a register with the mode. */
    feraiseexcept(FE_ALL_EXCEPT);
    if (fesetround(modes[number]) != 0) skip("the machine lacks a rounding mode");
    int found = rounding_mode();
    fesetround(FE_TONEAREST);
    if (found != number) fail("it gives %d for the rounding mode %d", found, number);
  }
}
#endif

#ifdef JUMPS
/* It keeps `value` in its frame and calls `descend`, which never returns. After the jump it gives that value. */
int32_t set_jump(int32_t value);
void long_jump(void);

void **buffer;
static volatile int descents;

void descend(void) {
  volatile char frame[OPAQUE(100)];
  frame[0] = descents++;
  long_jump();
  fail("the jump returns");
}

static void test(void) {
  void *words[8] = {0};
  buffer = words;
  testing("`__builtin_setjmp` and `__builtin_longjmp`");
  if (set_jump(77) != 77 || descents != 1) fail("the function doesn't go on with its own frame");
}
#endif

#ifdef WIDE_SWAP
/* It compares and swaps the first number, with the next two, and puts the old value in the last. */
void compare_and_swap(uint64_t numbers[4][2]);

static void test(void) {
  for (int differs = 0; differs < 4; differs++) {
    _Alignas(16) uint64_t numbers[4][2] = {{10, 20}, {10 + differs % 2, 20 + differs / 2}, {30, 40}};
    compare_and_swap(numbers);
    if (numbers[3][0] != 10 || numbers[3][1] != 20) fail("it doesn't give the old value");
    if (numbers[0][0] != (differs ? 10 : 30) || numbers[0][1] != (differs ? 20 : 40)) fail("it leaves the wrong value");
  }
}
#endif

#ifdef HANDLER
/* It notes its canonical frame address, and goes to the handler with the stack pointer at an offset from that. */
void leave(intptr_t offset, void (*handler)(void), char **frame);

static char *frame;
static jmp_buf handled;

static void handler(void) {
  if ((char *)__builtin_dwarf_cfa() != frame - 256) fail("the handler gets the wrong stack pointer");
  longjmp(handled, 1);
}

static void test(void) {
  testing("`llvm.eh.return`");
  if (setjmp(handled)) return;
  leave(-256 - PUSHED_BYTES, handler, &frame);
  fail("it returns to its caller");
}
#endif
