// Complex numbers whose parts have 64 bits.
// Provides: __muldc3 __divdc3
#if __DBL_MANT_DIG__ == 53
#define Float double
#define PRECISION 53
#define COMPLEX_MODE dc
#include "float_complex.h"
#endif
