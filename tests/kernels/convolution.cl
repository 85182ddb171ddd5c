// A 3 by 3 filter in constant memory, with the edges clamped.
// run: --grid 8,6 --group 4,2 f32[48] f32[48]=random f32[9]=random i32=8 i32=6
#include "kernel.h"

kernel void convolution(global float *out, global const float *in, constant float *filter, int width, int height) {
  int x = get_global_id(0), y = get_global_id(1);
  float sum = 0;
  for (int dy = -1; dy <= 1; dy++)
    for (int dx = -1; dx <= 1; dx++) {
      int u = min(max(x + dx, 0), width - 1), v = min(max(y + dy, 0), height - 1);
      sum += in[v * width + u] * filter[(dy + 1) * 3 + dx + 1];
    }
  out[y * width + x] = sum;
}
