// What every file of the runtime shares.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A program may define any public name itself, and its definition then wins.
#define PUBLIC __attribute__((weak))

// Pastes names together after expanding them.
#define JOIN(a, b, c) JOIN_EXPANDED(a, b, c)
#define JOIN_EXPANDED(a, b, c) a##b##c

// The description's own assembly defines these.
void __write_byte(int byte);
int __read_byte(void);
_Noreturn void _exit(int status);

// Prints the text and a new line, and aborts.
_Noreturn void __fail(const char *text);
