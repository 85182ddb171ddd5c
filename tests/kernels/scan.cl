// Prefix sums in local memory that the caller provides.
// run: --grid 64 --group 32 i32[64] i32[64]=random local[128]
#include "kernel.h"

kernel void scan(global uint *out, global const uint *in, local uint *sums) {
  uint item = get_local_id(0);
  sums[item] = in[get_global_id(0)];
  barrier();
  for (uint distance = 1; distance < get_local_size(0); distance *= 2) {
    uint before = item >= distance ? sums[item - distance] : 0;
    barrier();
    sums[item] += before;
    barrier();
  }
  out[get_global_id(0)] = sums[item];
}
