// Rounds of a stream cipher on vectors of words.
// run: --grid 8 --group 4 u32[128]=random i32=4
#include "kernel.h"

static uint4 turn(uint4 v, uint n) { return v << n | v >> (32 - n); }

kernel void chacha(global uint4 *state, int rounds) {
  global uint4 *mine = state + 4 * get_global_id(0);
  uint4 a = mine[0], b = mine[1], c = mine[2], d = mine[3];
  for (int round = 0; round < rounds; round++) {
    a += b, d = turn(d ^ a, 16), c += d, b = turn(b ^ c, 12);
    a += b, d = turn(d ^ a, 8), c += d, b = turn(b ^ c, 7);
    b = b.yzwx, c = c.zwxy, d = d.wxyz;
  }
  mine[0] += a, mine[1] += b, mine[2] += c, mine[3] += d;
}
