// Formatted output, to the console or to a string.
// Provides: printf vprintf fprintf vfprintf snprintf vsnprintf sprintf vsprintf
#include <stdio.h>

#include "format.h"

typedef struct {
    Output output;
    char *text;
    size_t size;
} Buffer;

static void put_on_console(Output *output, char character) { putchar((unsigned char)character); }

static void put_in_buffer(Output *output, char character) {
    Buffer *buffer = (Buffer *)output;
    if (output->length < buffer->size) buffer->text[output->length] = character;
}

PUBLIC int vprintf(const char *restrict format, va_list arguments) {
    return __format(&(Output){put_on_console, 0}, format, arguments);
}

PUBLIC int vfprintf(FILE *restrict stream, const char *restrict format, va_list arguments) {
    return vprintf(format, arguments);
}

PUBLIC int vsnprintf(char *restrict text, size_t size, const char *restrict format, va_list arguments) {
    Buffer buffer = {{put_in_buffer, 0}, text, size};
    int length = __format(&buffer.output, format, arguments);
    if (size) text[buffer.output.length < size ? buffer.output.length : size - 1] = 0;
    return length;
}

PUBLIC int vsprintf(char *restrict text, const char *restrict format, va_list arguments) {
    return vsnprintf(text, SIZE_MAX, format, arguments);
}

// The body of a variadic function that hands its `arguments` on.
#define FORWARD(call)            \
    va_list arguments;           \
    va_start(arguments, format); \
    int length = call;           \
    va_end(arguments);           \
    return length

PUBLIC int printf(const char *restrict format, ...) { FORWARD(vprintf(format, arguments)); }
PUBLIC int fprintf(FILE *restrict stream, const char *restrict format, ...) { FORWARD(vprintf(format, arguments)); }
PUBLIC int sprintf(char *restrict text, const char *restrict format, ...) {
    FORWARD(vsprintf(text, format, arguments));
}

PUBLIC int snprintf(char *restrict text, size_t size, const char *restrict format, ...) {
    FORWARD(vsnprintf(text, size, format, arguments));
}
