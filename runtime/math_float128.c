// The functions of <math.h> by the names that the compiler gives them for floats of 128 bits.
// Provides: fabsf128 copysignf128 fminf128 fmaxf128 fminimumf128 fmaximumf128 truncf128 floorf128 ceilf128 roundf128
// Provides: roundevenf128 rintf128 nearbyintf128 ldexpf128 frexpf128 fmodf128 sqrtf128
#if __LDBL_MANT_DIG__ == 113
#define Float long double
#elif defined __SIZEOF_FLOAT128__
#define Float __float128
#endif

#ifdef Float
#define PRECISION 113
#define SUFFIX f128
#include "float_math.h"
#endif
