// Control flow that no nest of conditions matches: exits from several loops at once, and crossing jumps.
// run: --grid 32 --group 32 u32[64] u32[32]=random
// llc: it crashes while structuring this.
#include "kernel.h"

kernel void tangle(global uint *out, global const uint *in) {
  uint i = get_global_id(0), x = in[i], steps = 0;
  for (uint a = 0; a < 2 + (i & 3); a++) {
    for (uint b = 0; b < 1 + x % 4; b++) {
      do {
        x = x * 1664525 + 1013904223;
        if (x >> 27 == 1) goto early;
        if (x >> 28 == 2) goto next;
        if (x >> 27 == 7) goto late;
        if (x >> 29 == 3) break;
        steps++;
      } while (x >> 31);
      if (x & 256 || (x & 512 && in[x >> 27] & 1)) out[32 + i] += steps;
      else out[32 + i] ^= in[b];
    }
    steps += 100;
  next:;
  }
  if (x & 1024) goto late;
early:
  out[32 + i] *= 3;
  if (steps & 1) return;
late:
  out[i] = x + steps;
}
