// Pixels of four bytes become one byte each.
// run: --grid 64 --group 32 u8[64] u8[256]=random
#include "kernel.h"

kernel void grey(global uchar *out, global const uchar4 *pixels) {
  uchar4 p = pixels[get_global_id(0)];
  out[get_global_id(0)] = (77 * p.x + 150 * p.y + 29 * p.z + 128) >> 8;
}
