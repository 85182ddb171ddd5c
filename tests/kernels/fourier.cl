// A discrete Fourier transform: sin and cos.
// run: --grid 16 --group 8 f32[32] f32[32]=random i32=16
#include "kernel.h"

kernel void fourier(global float2 *out, global const float2 *in, int n) {
  int k = get_global_id(0);
  float2 sum = 0;
  for (int t = 0; t < n; t++) {
    float angle = -6.2831853f * (k * t & (n - 1)) / n, c = cos(angle), s = sin(angle);
    sum += (float2)(in[t].x * c - in[t].y * s, in[t].x * s + in[t].y * c);
  }
  out[k] = sum;
}
