// Arithmetic and conversions for floats of 64 bits, where C has them.
// Provides: __adddf3 __subdf3 __muldf3 __divdf3 __unorddf2 __ledf2 __ltdf2 __eqdf2 __nedf2 __gedf2 __gtdf2 __powidf2
// Provides: __floatsidf __floatunsidf __fixdfsi __fixunsdfsi __floatdidf __floatundidf __fixdfdi __fixunsdfdi
// Provides: __floattidf __floatuntidf __fixdfti __fixunsdfti __extendhfdf2 __truncdfhf2 __extendsfdf2 __truncdfsf2
#if __DBL_MANT_DIG__ == 53
#define Float double
#define PRECISION 53
#include "float_arithmetic.h"
#include "float_conversions.h"
#endif
