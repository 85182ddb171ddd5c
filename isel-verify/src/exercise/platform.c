/* Prints the numbers that `platform.rs` reads. A type that the compiler lacks has the alignment 0. */
#include <float.h>

int main(void) {
  const uint16_t one = 1;
  int wide = 0, half = 0, quad = 0;
#ifdef __SIZEOF_INT128__
  wide = _Alignof(__int128);
#endif
#ifdef __FLT16_MANT_DIG__
  half = _Alignof(_Float16);
#endif
#ifdef __SIZEOF_FLOAT128__
  quad = _Alignof(__float128);
#endif
  printf("%d %d %d %d %d %d %d %d %d\n", *(const char *)&one == 0, (int)sizeof(void *), (int)_Alignof(int64_t),
         (int)_Alignof(double), (int)_Alignof(long double), LDBL_MANT_DIG, wide, half, quad);
  return 0;
}
