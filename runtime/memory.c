// Copying, filling and comparing bytes.
// Provides: memcpy memmove memset memcmp bcmp memchr
#include <string.h>

#include "runtime.h"

typedef uintptr_t __attribute__((may_alias)) Word;

// With smaller words, a second loop gains too little for its size.
static bool goes_by_words(uintptr_t addresses) { return sizeof(Word) >= 4 && addresses % sizeof(Word) == 0; }

// This leaves out `restrict`, since a compiler may copy a structure onto itself.
PUBLIC void *memcpy(void *destination, const void *source, size_t size) {
    char *to = destination;
    const char *from = source;
    if (goes_by_words((uintptr_t)to | (uintptr_t)from)) {
        for (; size >= sizeof(Word); size -= sizeof(Word), to += sizeof(Word), from += sizeof(Word)) {
            *(Word *)to = *(const Word *)from;
        }
    }
    while (size--) *to++ = *from++;
    return destination;
}

PUBLIC void *memmove(void *destination, const void *source, size_t size) {
    char *to = destination;
    const char *from = source;
    if ((uintptr_t)to < (uintptr_t)from) {
        while (size--) *to++ = *from++;
    } else {
        while (size--) to[size] = from[size];
    }
    return destination;
}

PUBLIC void *memset(void *destination, int byte, size_t size) {
    char *to = destination;
    if (byte == 0 && goes_by_words((uintptr_t)to)) {
        for (; size >= sizeof(Word); size -= sizeof(Word), to += sizeof(Word)) *(Word *)to = 0;
    }
    while (size--) *to++ = byte;
    return destination;
}

PUBLIC int memcmp(const void *first, const void *second, size_t size) {
    for (const unsigned char *a = first, *b = second; size--; a++, b++) {
        if (*a != *b) return *a - *b;
    }
    return 0;
}

// LLVM calls this where only equality matters.
PUBLIC int bcmp(const void *first, const void *second, size_t size) { return memcmp(first, second, size); }

PUBLIC void *memchr(const void *bytes, int byte, size_t size) {
    for (const unsigned char *at = bytes; size--; at++) {
        if (*at == (unsigned char)byte) return (void *)at;
    }
    return NULL;
}
