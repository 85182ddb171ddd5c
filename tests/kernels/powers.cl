// The library functions that are made from other instructions.
// run: --grid 16 --group 8 f32[96] f32[32]=random
// llc: it refuses these, for want of `fma`.
#include "kernel.h"

kernel void powers(global float *out, global const float *in) {
  int i = get_global_id(0);
  float x = in[i], y = in[16 + i];
  out += 6 * i;
  out[0] = pow(3 * x, i - 8.0f);
  out[1] = pow(x, y);
  out[2] = __builtin_fmodf(x * 1e9f, y);
  out[3] = __builtin_tanf(x);
  out[4] = __builtin_log10f(fabs(x)) + exp2(y) + log2(2 + x);
  out[5] = __builtin_exp10f(y) + __builtin_ldexpf(x, i - 9);
}
