// The runtime has only the functions whose results are exact or correctly rounded.
#pragma once

#define HUGE_VAL __builtin_huge_val()
#define HUGE_VALF __builtin_huge_valf()
#define HUGE_VALL __builtin_huge_vall()
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")

#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4

#define fpclassify(x) __builtin_fpclassify(FP_NAN, FP_INFINITE, FP_NORMAL, FP_SUBNORMAL, FP_ZERO, x)
#define isfinite(x) __builtin_isfinite(x)
#define isinf(x) __builtin_isinf(x)
#define isnan(x) __builtin_isnan(x)
#define isnormal(x) __builtin_isnormal(x)
#define signbit(x) __builtin_signbit(x)
#define isgreater(x, y) __builtin_isgreater(x, y)
#define isgreaterequal(x, y) __builtin_isgreaterequal(x, y)
#define isless(x, y) __builtin_isless(x, y)
#define islessequal(x, y) __builtin_islessequal(x, y)
#define islessgreater(x, y) __builtin_islessgreater(x, y)
#define isunordered(x, y) __builtin_isunordered(x, y)

#define __DECLARE_MATH(Float, suffix)       \
    Float fabs##suffix(Float);              \
    Float copysign##suffix(Float, Float);   \
    Float fmin##suffix(Float, Float);       \
    Float fmax##suffix(Float, Float);       \
    Float fminimum##suffix(Float, Float);   \
    Float fmaximum##suffix(Float, Float);   \
    Float trunc##suffix(Float);             \
    Float floor##suffix(Float);             \
    Float ceil##suffix(Float);              \
    Float round##suffix(Float);             \
    Float roundeven##suffix(Float);         \
    Float rint##suffix(Float);              \
    Float nearbyint##suffix(Float);         \
    Float ldexp##suffix(Float, int);        \
    Float frexp##suffix(Float, int *);      \
    Float fmod##suffix(Float, Float);       \
    Float sqrt##suffix(Float);

__DECLARE_MATH(float, f)
__DECLARE_MATH(double, )
__DECLARE_MATH(long double, l)
#undef __DECLARE_MATH
