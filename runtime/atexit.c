// Functions that run at the end of the program.
// Provides: atexit _Exit
#include <stdlib.h>

#include "runtime.h"

// The fewest that C allows.
enum { MOST_HANDLERS = 32 };

extern void (*__run_exit_handlers)(void);

static void (*handlers[MOST_HANDLERS])(void);
static int count;

static void run_handlers(void) {
    while (count) handlers[--count]();
}

PUBLIC int atexit(void (*handler)(void)) {
    if (count == MOST_HANDLERS) return -1;
    handlers[count++] = handler;
    __run_exit_handlers = run_handlers;
    return 0;
}

PUBLIC void _Exit(int status) { _exit(status); }
