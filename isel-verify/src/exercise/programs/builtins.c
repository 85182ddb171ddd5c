/* One of these macros chooses the test. */
#include <fenv.h>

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
/* Each keeps `value` in its frame and calls `descend`, which never returns. After the jump it gives that value, if its
   stack pointer is back where it was. */
int32_t with_fixed_frame(int32_t value), with_dynamic_frame(int32_t value);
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
  if (with_dynamic_frame(77) != 77 || with_fixed_frame(55) != 55 || descents != 2)
    fail("the function doesn't go on with its own frame");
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

#ifdef HANDED_OVER
#include <unwind.h>

/* It calls `set_registers`, and goes to a handler that passes the `exception_registers` to `landed`. */
void leave(void);

static jmp_buf handled;

/* The frames are those of `set_registers`, `leave` and its caller, whose registers lie where `leave` has saved them. */
static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *depth) {
  if (++*(int *)depth < 3) return _URC_NO_REASON;
  _Unwind_SetGR(context, __builtin_eh_return_data_regno(0), 55);
  _Unwind_SetGR(context, __builtin_eh_return_data_regno(1), 77);
  return _URC_END_OF_STACK;
}

void set_registers(void) {
  int depth = 0;
  _Unwind_Backtrace(visit, &depth);
}

void landed(uintptr_t first, uintptr_t second) {
  if (first != 55 || second != 77) fail("the handler finds something else there");
  longjmp(handled, 1);
}

static void test(void) {
  testing("an unwinder that overwrites the `exception_registers`, which must be in `eh_saved`");
  if (!setjmp(handled)) leave(), fail("it returns to its caller");
}
#endif
