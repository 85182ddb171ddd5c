// Checks that have failed. Each prints a line and aborts.
// Provides: __fail __assertion_failed __stack_chk_fail __stack_chk_guard
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime.h"

PUBLIC void __fail(const char *text) {
    puts(text);
    abort();
}

PUBLIC void __assertion_failed(const char *place, const char *condition) {
    fputs(place, stderr);
    fputs(": assertion failed: ", stderr);
    __fail(condition);
}

// There is no source of randomness, so the guard is made of bytes at which the functions on strings stop.
PUBLIC uintptr_t __stack_chk_guard = (uintptr_t)0xff0d0a00ff0d0a00;

PUBLIC _Noreturn void __stack_chk_fail(void) { __fail("stack smashing detected"); }
