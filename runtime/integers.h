// The integer types that routines take, by the letters that stand for their widths in libgcc's names.
#pragma once

#include "runtime.h"

#ifdef __SIZEOF_INT128__
#define IF_128_BITS(text) text
#else
#define IF_128_BITS(text)
#endif

// Each calls `define` with a width's letters, its unsigned type and its signed type.
#define EACH_WIDTH_FROM_32(define) \
    define(si, uint32_t, int32_t)  \
    define(di, uint64_t, int64_t)  \
    IF_128_BITS(define(ti, __uint128_t, __int128_t))

#define EACH_WIDTH(define)        \
    define(qi, uint8_t, int8_t)   \
    define(hi, uint16_t, int16_t) \
    EACH_WIDTH_FROM_32(define)

#define WIDTH(type) ((int)sizeof(type) * 8)
