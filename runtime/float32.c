// Arithmetic and conversions for floats of 32 bits.
// Provides: __addsf3 __subsf3 __mulsf3 __divsf3 __unordsf2 __lesf2 __ltsf2 __eqsf2 __nesf2 __gesf2 __gtsf2 __powisf2
// Provides: __floatsisf __floatunsisf __fixsfsi __fixunssfsi __floatdisf __floatundisf __fixsfdi __fixunssfdi
// Provides: __floattisf __floatuntisf __fixsfti __fixunssfti __extendhfsf2 __truncsfhf2
#define Float float
#define PRECISION 24
#include "float_arithmetic.h"
#include "float_conversions.h"
