// The sum of each group, by halving in local memory. A group is two wavefronts.
// run: --grid 256 --group 128 i32[2] i32[256]=random
#include "kernel.h"

kernel void reduction(global uint *sums, global const uint *in) {
  local uint partial[128];
  uint item = get_local_id(0);
  partial[item] = in[get_global_id(0)];
  barrier();
  for (uint stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
    if (item < stride) partial[item] += partial[item + stride];
    barrier();
  }
  if (item == 0) sums[get_group_id(0)] = partial[0];
}
