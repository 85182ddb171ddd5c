// A sparse matrix times a vector, with rows of different lengths.
// run: --grid 8 --group 4 f32[8] i32[9]=0,3,3,4,9,12,13,20,24 u16[24]=random f32[24]=random f32[8]=random
#include "kernel.h"

kernel void spmv(global float *y, global const int *starts, global const ushort *columns, global const float *values,
                 global const float *x) {
  int row = get_global_id(0);
  float sum = 0;
  for (int at = starts[row]; at < starts[row + 1]; at++) sum += values[at] * x[columns[at] % 8];
  y[row] = sum;
}
