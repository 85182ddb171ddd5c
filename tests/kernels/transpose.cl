// A transposition through a padded tile.
// run: --grid 8,12 --group 4,4 f32[96] f32[96]=random
#include "kernel.h"

kernel void transpose(global float *out, global const float *in) {
  local float tile[4][5];
  uint x = get_local_id(0), y = get_local_id(1);
  tile[y][x] = in[get_global_id(1) * get_global_size(0) + get_global_id(0)];
  barrier();
  out[(get_group_id(0) * 4 + y) * get_global_size(1) + get_group_id(1) * 4 + x] = tile[x][y];
}
