/* Each of CATCHERS keeps a value in a `saved` register, and calls a function that overwrites that register and calls
   `start_unwinding`. Its landing pad passes what it finds to `landed`. */
#include <unwind.h>

#define SELECTOR 77

static struct _Unwind_Exception exception;
static jmp_buf checked;
static size_t size;
/* As a float of any width, each half is an ordinary number. */
static const _Alignas(16) unsigned char noise[32] =
    "\x91\xa2\xb3\x44\xd5\xe6\xf7\xc1\x29\x3a\x4b\x5c\x6d\x7e\x8f\x40\x12\x23\x34\x45\x56\x67\x78\xc2\x1a\x2b\x3c\x4d\x5e\x6f\x70\x41";

_Unwind_Reason_Code __gcc_personality_v0(int, _Unwind_Action, uint64_t, void *, struct _Unwind_Context *);

/* C's own routine finds the landing pad, but always gives it the selector 0. */
_Unwind_Reason_Code personality(int version, _Unwind_Action actions, uint64_t class, void *thrown,
                                struct _Unwind_Context *context) {
  _Unwind_Reason_Code code = __gcc_personality_v0(version, actions, class, thrown, context);
  if (code == _URC_INSTALL_CONTEXT) _Unwind_SetGR(context, __builtin_eh_return_data_regno(1), SELECTOR);
  return code;
}

static _Unwind_Reason_Code go_on(int version, _Unwind_Action actions) {
  if (actions & _UA_END_OF_STACK) fail("the unwinder doesn't find the landing pad");
  return _URC_NO_REASON;
}

void start_unwinding(void) {
  _Unwind_ForcedUnwind(&exception, (_Unwind_Stop_Fn)go_on, NULL);
  fail("the unwinder gives up");
}

void landed(void *thrown, int32_t selector, const void *kept) {
  if (thrown != &exception || selector != SELECTOR) fail("the landing pad's `exception_registers` hold something else");
  if (memcmp(kept, noise, size) != 0) fail("the unwinder doesn't restore the register; its `dwarf` number may be wrong");
  longjmp(checked, 1);
}

static void check(const char *name, size_t bytes, void (*catcher)(const void *, const void *)) {
  testing("an exception that passes a function which saves `%s`", name);
  size = bytes;
  if (setjmp(checked)) return;
  catcher(noise, noise + 16);
  fail("the call returns");
}

static void test(void) {
#define CHECK(function, name, bytes) extern void function(const void *, const void *); check(name, bytes, function);
  CATCHERS(CHECK)
}
