// Complex numbers whose parts have 128 bits.
// Provides: __multc3 __divtc3
#if __LDBL_MANT_DIG__ == 113
#define Float long double
#elif defined __SIZEOF_FLOAT128__
#define Float __float128
#endif

#ifdef Float
#define PRECISION 113
#define COMPLEX_MODE tc
#include "float_complex.h"
#endif
