// Complex numbers whose parts have 128 bits.
// Provides: __multc3 __divtc3
#include "float128.h"

#ifdef Float
#define COMPLEX_MODE tc
#include "float_complex.h"
#endif
