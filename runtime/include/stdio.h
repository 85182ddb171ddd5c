// There are no files: every stream is the console.
#pragma once

#include <stddef.h>

#define EOF (-1)

typedef struct __stream FILE;
#define stdin ((FILE *)1)
#define stdout ((FILE *)2)
#define stderr ((FILE *)3)

int putchar(int);
int putc(int, FILE *);
int fputc(int, FILE *);
int puts(const char *);
int fputs(const char *__restrict, FILE *__restrict);
size_t fwrite(const void *__restrict, size_t, size_t, FILE *__restrict);
int fflush(FILE *);

int getchar(void);
int getc(FILE *);
int fgetc(FILE *);
char *fgets(char *__restrict, int, FILE *__restrict);

__attribute__((__format__(__printf__, 1, 2))) int printf(const char *__restrict, ...);
__attribute__((__format__(__printf__, 2, 3))) int fprintf(FILE *__restrict, const char *__restrict, ...);
__attribute__((__format__(__printf__, 2, 3))) int sprintf(char *__restrict, const char *__restrict, ...);
__attribute__((__format__(__printf__, 3, 4))) int snprintf(char *__restrict, size_t, const char *__restrict, ...);
int vprintf(const char *__restrict, __builtin_va_list);
int vfprintf(FILE *__restrict, const char *__restrict, __builtin_va_list);
int vsprintf(char *__restrict, const char *__restrict, __builtin_va_list);
int vsnprintf(char *__restrict, size_t, const char *__restrict, __builtin_va_list);
