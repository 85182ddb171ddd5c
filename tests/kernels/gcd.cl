// Division and remainder, signed and unsigned.
// run: --grid 32 --group 16 i32[96] u32[32]=random u32[32]=random
#include "kernel.h"

kernel void gcd(global int *out, global const uint *xs, global const uint *ys) {
  uint i = get_global_id(0), a = xs[i], b = ys[i] >> i;
  out[32 + i] = (int)a / (int)(b | 2);
  out[64 + i] = (int)a % 1000 + a / 7;
  while (b != 0) {
    uint rest = a % b;
    a = b;
    b = rest;
  }
  out[i] = a;
}
