// One step of heat flow in three dimensions, away from the faces.
// run: --grid 4,4,4 --group 2,2,2 f32[64] f32[64]=random f32=0.1
#include "kernel.h"

kernel void stencil(global float *out, global const float *in, float rate) {
  uint x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
  uint row = get_global_size(0), plane = row * get_global_size(1), at = z * plane + y * row + x;
  float here = in[at];
  if (x > 0 && y > 0 && z > 0 && x + 1 < row && y + 1 < get_global_size(1) && z + 1 < get_global_size(2))
    here += rate * (in[at - 1] + in[at + 1] + in[at - row] + in[at + row] + in[at - plane] + in[at + plane] - 6 * here);
  out[at] = here;
}
