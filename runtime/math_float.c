// The functions of <math.h> on `float`.
// Provides: fabsf copysignf fminf fmaxf fminimumf fmaximumf truncf floorf ceilf roundf roundevenf rintf nearbyintf
// Provides: ldexpf frexpf fmodf sqrtf
#define Float float
#define PRECISION 24
#define SUFFIX f
#include "float_math.h"
