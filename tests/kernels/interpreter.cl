// A switch in a loop, with an exit from inside it.
// run: --grid 32 --group 16 u32[32] u8[64]=random i32=24
#include "kernel.h"

kernel void interpreter(global uint *out, global const uchar *code, int length) {
  uint i = get_global_id(0), a = i, b = 1;
  for (int pc = 0; pc < length; pc++) {
    uint op = code[i + pc];
    switch (op & 15) {
      case 0: a += b; break;
      case 1: b ^= a << 3; break;
      case 2: a *= 3;
      case 3: b -= op; break;
      case 4: case 5: pc += a & 1; continue;
      case 9: if (a > b) goto done; break;
      default: a = a >> 1 | b << 31;
    }
    b++;
  }
  a = ~a;
done:
  out[i] = a + b;
}
