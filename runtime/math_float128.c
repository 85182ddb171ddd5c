// The functions of <math.h> by the names that the compiler gives them for floats of 128 bits.
// Provides: fabsf128 copysignf128 fminf128 fmaxf128 fminimumf128 fmaximumf128 truncf128 floorf128 ceilf128 roundf128
// Provides: roundevenf128 rintf128 nearbyintf128 ldexpf128 frexpf128 fmodf128 sqrtf128
#include "float128.h"

#ifdef Float
#define SUFFIX f128
#include "float_math.h"
#endif
