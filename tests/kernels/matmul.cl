// The plain matrix product.
// run: --grid 8,8 --group 4,4 f32[64] f32[64]=random f32[64]=random i32=8
#include "kernel.h"

kernel void matmul(global float *c, global const float *a, global const float *b, int n) {
  int column = get_global_id(0), row = get_global_id(1);
  float sum = 0;
  for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
}
