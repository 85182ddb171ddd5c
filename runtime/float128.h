// The format of floats of 128 bits. `Float` is defined only if C has such a type on this target.
#if __LDBL_MANT_DIG__ == 113
#define Float long double
#elif defined __SIZEOF_FLOAT128__
#define Float __float128
#endif
#define PRECISION 113
