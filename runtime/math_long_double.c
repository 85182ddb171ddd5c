// The functions of <math.h> on `long double`, if it has an interchange format of IEEE 754.
// Provides: fabsl copysignl fminl fmaxl fminimuml fmaximuml truncl floorl ceill roundl roundevenl rintl nearbyintl
// Provides: ldexpl frexpl fmodl sqrtl
#if __LDBL_MANT_DIG__ == __DBL_MANT_DIG__ || __LDBL_MANT_DIG__ == 53 || __LDBL_MANT_DIG__ == 113
#define Float long double
#define PRECISION __LDBL_MANT_DIG__
#define SUFFIX l
#include "float_math.h"
#endif
