// Mixes 16-bit samples, with saturation.
// run: --grid 64 --group 32 i16[64] i16[64]=random i8[64]=random i16=-300 i8=3
#include "kernel.h"

kernel void mixer(global short *out, global const short *voice, global const char *noise, short gain, char shift) {
  int i = get_global_id(0);
  int mixed = (voice[i] * gain >> 8) + noise[i] * (1 << shift);
  out[i] = min(max(mixed, -32768), 32767);
}
