// The matrix product, through tiles in local memory.
// run: --grid 8,8 --group 4,4 f32[64] f32[64]=random f32[64]=random i32=8
#include "kernel.h"

#define TILE 4

kernel void matmul_tiled(global float *c, global const float *a, global const float *b, int n) {
  local float left[TILE][TILE], right[TILE][TILE];
  int x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
  float sum = 0;
  for (int start = 0; start < n; start += TILE) {
    left[y][x] = a[row * n + start + x];
    right[y][x] = b[(start + y) * n + column];
    barrier();
    for (int k = 0; k < TILE; k++) sum += left[y][k] * right[k][x];
    barrier();
  }
  c[row * n + column] = sum;
}
