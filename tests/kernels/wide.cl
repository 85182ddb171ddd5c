// Division of 64-bit integers, and conversions to and from floats.
// run: --grid 16 --group 8 u64[128] u64[32]=random
// llc: it converts a negative `long` to the wrong float.
#include "kernel.h"

kernel void wide(global ulong *out, global const ulong *in) {
  uint i = get_global_id(0);
  ulong x = in[i] >> i, d = in[16 + i] >> 4 * i | 2;
  long signed_x = in[i], signed_d = (long)in[16 + i] >> 4 * i | 2;
  out += 8 * i;
  out[0] = x / d;
  out[1] = (x ^ 5) % d;
  out[2] = signed_x / signed_d;
  out[3] = (signed_x ^ 5) % signed_d;
  out[4] = __builtin_astype((float)d, uint);
  out[5] = __builtin_astype((float)signed_d, uint);
  out[6] = (ulong)((float)d * 0.75f);
  out[7] = (long)((float)signed_d * 0.75f) + x / 10;
}
