// Counts bytes with atomic additions in local memory.
// run: --grid 32 --group 16 u32[32] u8[256]=random u32=8
#include "kernel.h"

kernel void histogram(global uint *counts, global const uchar *bytes, uint each) {
  local uint bins[16];
  uint item = get_local_id(0);
  bins[item] = 0;
  barrier();
  for (uint i = 0; i < each; i++) atomic_add(&bins[bytes[get_global_id(0) * each + i] >> 4], 1);
  barrier();
  counts[get_global_id(0)] = bins[item];
}
