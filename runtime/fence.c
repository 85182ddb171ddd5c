// A single core sees its own accesses in order, so the call alone is a fence.
// Provides: __sync_synchronize
#include "runtime.h"

// Clang knows the name, and lets no function have it.
PUBLIC void synchronize(void) __asm__("__sync_synchronize");
void synchronize(void) {}
