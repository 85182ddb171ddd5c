// Strings.
// Provides: strlen strnlen strcmp strncmp stpcpy strcpy strncpy strcat strncat
// Provides: strchr strrchr strstr strspn strcspn strpbrk strtok
#include <string.h>

#include "runtime.h"

PUBLIC size_t strlen(const char *text) {
    const char *end = text;
    while (*end) end++;
    return end - text;
}

PUBLIC size_t strnlen(const char *text, size_t most) {
    size_t length = 0;
    while (length < most && text[length]) length++;
    return length;
}

PUBLIC int strncmp(const char *a, const char *b, size_t most) {
    for (; most--; a++, b++) {
        if (*a != *b || !*a) return (unsigned char)*a - (unsigned char)*b;
    }
    return 0;
}

PUBLIC int strcmp(const char *a, const char *b) { return strncmp(a, b, SIZE_MAX); }

PUBLIC char *stpcpy(char *restrict to, const char *restrict from) {
    while ((*to = *from++)) to++;
    return to;
}

PUBLIC char *strcpy(char *restrict to, const char *restrict from) {
    stpcpy(to, from);
    return to;
}

PUBLIC char *strncpy(char *restrict to, const char *restrict from, size_t size) {
    for (size_t i = 0; i < size; i++) {
        if ((to[i] = *from)) from++;
    }
    return to;
}

PUBLIC char *strncat(char *restrict to, const char *restrict from, size_t most) {
    char *end = to + strlen(to);
    while (most-- && *from) *end++ = *from++;
    *end = 0;
    return to;
}

PUBLIC char *strcat(char *restrict to, const char *restrict from) { return strncat(to, from, SIZE_MAX); }

PUBLIC char *strchr(const char *text, int character) {
    for (; *text != (char)character; text++) {
        if (!*text) return NULL;
    }
    return (char *)text;
}

PUBLIC char *strrchr(const char *text, int character) {
    const char *last = NULL;
    do {
        if (*text == (char)character) last = text;
    } while (*text++);
    return (char *)last;
}

PUBLIC char *strstr(const char *text, const char *wanted) {
    for (size_t length = strlen(wanted); strncmp(text, wanted, length) != 0; text++) {
        if (!*text) return NULL;
    }
    return (char *)text;
}

PUBLIC size_t strspn(const char *text, const char *accepted) {
    size_t length = 0;
    while (text[length] && strchr(accepted, text[length])) length++;
    return length;
}

PUBLIC size_t strcspn(const char *text, const char *rejected) {
    size_t length = 0;
    while (!strchr(rejected, text[length])) length++;
    return length;
}

PUBLIC char *strpbrk(const char *text, const char *wanted) {
    text += strcspn(text, wanted);
    return *text ? (char *)text : NULL;
}

PUBLIC char *strtok(char *restrict text, const char *restrict separators) {
    static char *rest;
    char *token = text ? text : rest;
    if (!token) return NULL;
    token += strspn(token, separators);
    rest = strpbrk(token, separators);
    if (rest) *rest++ = 0;
    return *token ? token : NULL;
}
