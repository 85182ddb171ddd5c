// Arithmetic and conversions for floats of 128 bits, where C has them.
// Provides: __addtf3 __subtf3 __multf3 __divtf3 __unordtf2 __letf2 __lttf2 __eqtf2 __netf2 __getf2 __gttf2 __powitf2
// Provides: __floatsitf __floatunsitf __fixtfsi __fixunstfsi __floatditf __floatunditf __fixtfdi __fixunstfdi
// Provides: __floattitf __floatuntitf __fixtfti __fixunstfti __extendhftf2 __trunctfhf2 __extendsftf2 __trunctfsf2
// Provides: __extenddftf2 __trunctfdf2
#include "float128.h"

#ifdef Float
#include "float_arithmetic.h"
#include "float_conversions.h"
#endif
