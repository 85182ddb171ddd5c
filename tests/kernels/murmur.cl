// A 32-bit hash of each key.
// run: --grid 32 --group 16 u32[32] u32[128]=random u32=4 u32=12345
#include "kernel.h"

kernel void murmur(global uint *out, global const uint *keys, uint words, uint seed) {
  uint item = get_global_id(0), h = seed;
  for (uint i = 0; i < words; i++) {
    uint k = rotate(keys[item * words + i] * 0xcc9e2d51u, 15) * 0x1b873593u;
    h = rotate(h ^ k, 13) * 5 + 0xe6546b64u;
  }
  h ^= words * 4;
  h = (h ^ h >> 16) * 0x85ebca6bu;
  h = (h ^ h >> 13) * 0xc2b2ae35u;
  out[item] = h ^ h >> 16;
}
