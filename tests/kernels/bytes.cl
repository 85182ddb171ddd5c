// Bytes and shorts in private and local memory, misaligned words, and copies of any length.
// run: --grid 8 --group 4 u8[256] u8[256]=random
// llc: its listing fetches a short from an odd address, which the simulator refuses.
#include "kernel.h"

typedef struct __attribute__((packed)) {
  char tag;
  uint word;
  short half_word;
  float real;
} Packed;

kernel void bytes(global uchar *out, global const uchar *in) {
  local short shorts[16];
  uint i = get_global_id(0), item = get_local_id(0), length = 3 + in[i] % 8;
  char text[24];
  __builtin_memset(text, i, 12 + length);
  __builtin_memcpy(text + 1, in + i, length);
  __builtin_memmove(text + 2 * (i & 1), text + 1, length);
  for (int k = 0; k < 4; k++) shorts[4 * item + k] = text[k + item] * 129;
  barrier();
  global const Packed *from = (global const Packed *)in + i;
  global Packed *to = (global Packed *)(out + 32 * i + 1);
  to->word = from->word + shorts[15 - item] + ((local char *)shorts)[i];
  to->half_word = from->half_word >> 3;
  to->real = from->real;
  __builtin_memcpy(out + 32 * i + 16, text, length + 2);
}
