// Each way of rounding, conversions, and counts of bits.
// run: --grid 32 --group 16 i32[128] f32[32]=random f32=37.5
#include "kernel.h"

kernel void quantise(global int4 *out, global const float *in, float scale) {
  int i = get_global_id(0);
  float x = in[i] * scale;
  uint size = fabs(x) * 1000.0f;
  out[i] = (int4)(floor(x) + 2 * ceil(x), rint(x) - copysign(trunc(x), -x), round(x),
                  popcount(size) + 32 * __builtin_clz(size | 1) + 1024 * __builtin_ctz(size | 256));
}
