// 64-bit multiplications, shifts and comparisons.
// run: --grid 32 --group 16 u64[32] u64[32]=random u64=81985529216486895
#include "kernel.h"

kernel void splitmix(global ulong *out, global const ulong *in, ulong seed) {
  uint i = get_global_id(0);
  ulong z = in[i] + seed * (i + 1);
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ul;
  z = (z ^ z >> 27) * 0x94d049bb133111ebul;
  z ^= z >> (i + 17);
  out[i] = z < in[i] ? z - (in[i] << i) : (ulong)((long)z >> 2 * i);
}
