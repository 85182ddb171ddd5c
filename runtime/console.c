// Input and output. Every stream is the console, by way of `putchar` and `getchar`, which a program may define.
// Provides: putchar getchar puts fputs fputc putc fwrite fflush fgetc getc fgets
#include <stdio.h>

#include "runtime.h"

PUBLIC int putchar(int c) {
    __write_byte((unsigned char)c);
    return (unsigned char)c;
}

PUBLIC int getchar(void) { return __read_byte(); }

PUBLIC int fputc(int c, FILE *stream) { return putchar(c); }
PUBLIC int putc(int c, FILE *stream) { return putchar(c); }
PUBLIC int fgetc(FILE *stream) { return getchar(); }
PUBLIC int getc(FILE *stream) { return getchar(); }
PUBLIC int fflush(FILE *stream) { return 0; }

PUBLIC int fputs(const char *restrict text, FILE *restrict stream) {
    while (*text) putchar((unsigned char)*text++);
    return 0;
}

PUBLIC int puts(const char *text) {
    fputs(text, stdout);
    return putchar('\n');
}

PUBLIC size_t fwrite(const void *restrict items, size_t size, size_t count, FILE *restrict stream) {
    const unsigned char *byte = items;
    for (size_t item = 0; item < count; item++) {
        for (size_t i = 0; i < size; i++) putchar(*byte++);
    }
    return size ? count : 0;
}

PUBLIC char *fgets(char *restrict line, int size, FILE *restrict stream) {
    if (size < 1) return NULL;
    char *end = line;
    for (int c = 0; c != '\n' && --size; *end++ = c) {
        if ((c = getchar()) == EOF) break;
    }
    if (end == line && size) return NULL;
    *end = 0;
    return line;
}
