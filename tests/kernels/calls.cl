// Functions that clang leaves as calls: structures in and out, and private arrays in each frame.
// run: --grid 8 --group 4 i32[8] i32[32]=random
// llc: it refuses calls.
#include "kernel.h"

#define APART static __attribute__((noinline))

typedef struct {
  uint words[6];
  uchar tag;
} Record;

APART Record make(uint seed) {
  Record record = {.tag = seed};
  for (int i = 0; i < 6; i++) record.words[(i + seed % 6) % 6] = seed * (i + 3);
  return record;
}

APART uint spoil(Record record, uint at) {
  record.words[at % 6] = record.tag;
  return record.words[(at >> 4) % 6] + record.words[0];
}

APART uint4 first_odd(global const uint *words, int count) {
  for (int i = 0; i < count; i++)
    if (words[i] & 1) return (uint4)(i, words[i], 1, 2);
  return 7;
}

kernel void calls(global uint *out, global const uint *in) {
  uint i = get_global_id(0);
  Record record = make(in[i]);
  uint4 found = first_odd(in + i, 2) + first_odd(in + 2 * i, 3);
  out[i] = spoil(record, in[8 + i]) + spoil(make(i), i) + record.words[in[8 + i] % 6] + found[i & 3];
}
