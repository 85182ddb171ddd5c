// Complex numbers whose parts have 32 bits.
// Provides: __mulsc3 __divsc3
#define Float float
#define PRECISION 24
#define COMPLEX_MODE sc
#include "float_complex.h"
