// The start and the end of a program.
// Provides: __start_program exit abort __run_exit_handlers
#include <stdlib.h>

#include "runtime.h"

typedef void Function(void);

// The linker defines these.
extern char __data_start[], __data_end[], __data_load[], __bss_start[], __bss_end[];
extern Function *__init_array_start[], *__init_array_end[], *__fini_array_start[], *__fini_array_end[];

int main(int count, char **arguments);

// `atexit` sets this, so that a program which doesn't call it has none of its code.
PUBLIC Function *__run_exit_handlers;

// The description's `_start` calls this once there is a stack.
PUBLIC void __start_program(void) {
    for (char *to = __data_start, *from = __data_load; to != __data_end;) *to++ = *from++;
    for (char *to = __bss_start; to != __bss_end;) *to++ = 0;
    for (Function **constructor = __init_array_start; constructor != __init_array_end;) (*constructor++)();
    static char *no_arguments[1];
    exit(main(0, no_arguments));
}

PUBLIC void exit(int status) {
    if (__run_exit_handlers) __run_exit_handlers();
    for (Function **destructor = __fini_array_end; destructor != __fini_array_start;) (*--destructor)();
    _exit(status);
}

// A shell reports this status for a process that SIGABRT has ended.
PUBLIC void abort(void) { _exit(134); }
