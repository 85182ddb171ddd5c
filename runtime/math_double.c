// The functions of <math.h> on `double`.
// Provides: fabs copysign fmin fmax fminimum fmaximum trunc floor ceil round roundeven rint nearbyint ldexp frexp
// Provides: fmod sqrt
#define Float double
#define PRECISION __DBL_MANT_DIG__
#define SUFFIX
#include "float_math.h"
