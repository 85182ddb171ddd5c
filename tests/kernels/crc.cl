// A checksum from a table in constant memory.
// run: --grid 16 --group 8 u32[16] u8[128]=random u32=8
#include "kernel.h"

constant uint table[16] = {0x00000000, 0x1db71064, 0x3b6e20c8, 0x26d930ac, 0x76dc4190, 0x6b6b51f4, 0x4db26158, 0x5005713c,
                           0xedb88320, 0xf00f9344, 0xd6d6a3e8, 0xcb61b38c, 0x9b64c2b0, 0x86d3d2d4, 0xa00ae278, 0xbdbdf21c};

kernel void crc(global uint *out, global const uchar *bytes, uint length) {
  uint i = get_global_id(0), sum = ~0u;
  for (uint at = 0; at < length; at++) {
    sum ^= bytes[i * length + at];
    sum = table[sum & 15] ^ sum >> 4;
    sum = table[sum & 15] ^ sum >> 4;
  }
  out[i] = ~sum;
}
