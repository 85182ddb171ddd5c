// Nested loops with early exits: where a pattern first occurs in each stretch of text.
// run: --grid 16 --group 8 i32[16] u8[300]=random u8[3]=1,0,1 i32=3
#include "kernel.h"

kernel void search(global int *found, global const uchar *text, constant uchar *pattern, int length) {
  int i = get_global_id(0);
  for (int start = 16 * i; start < 16 * i + 8; start++) {
    int matched = 0;
    while (matched < length && (text[start + matched] & 1) == pattern[matched]) matched++;
    if (matched == length) {
      found[i] = start;
      return;
    }
  }
  found[i] = -1;
}
