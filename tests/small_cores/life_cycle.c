// Prints `<`, its input in upper case and `21>`, and exits with the length of the input.
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

static char opening = '<';
static int length;

__attribute__((constructor)) static void open(void) { putchar(opening); }
__attribute__((destructor)) static void close(void) { putchar('>'); }
static void first(void) { putchar('1'); }
static void second(void) { putchar('2'); }

int main(void) {
    atexit(first);
    atexit(second);
    for (int c; (c = getchar()) != EOF; length++) putchar(toupper(c));
    return length;
}
