// y = a x + y, over a range that the grid overshoots.
// run: --grid 96 --group 32 f32[96]=random f32[96]=random f32=2.5 i32=90
#include "kernel.h"

kernel void saxpy(global float *y, global const float *x, float a, int n) {
  int i = get_global_id(0);
  if (i < n) y[i] = a * x[i] + y[i];
}
