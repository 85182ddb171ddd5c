// An insertion sort in private memory.
// run: --grid 16 --group 8 i32[16] i32[32]=random i32=7
// llc: it reads a register in the group that writes it through AR.x, and so gets the old value.
#include "kernel.h"

kernel void median(global int *out, global const int *in, int n) {
  int window[9], i = get_global_id(0);
  for (int filled = 0; filled < n; filled++) {
    int value = in[i + filled], at = filled;
    for (; at > 0 && window[at - 1] > value; at--) window[at] = window[at - 1];
    window[at] = value;
  }
  out[i] = window[n / 2];
}
