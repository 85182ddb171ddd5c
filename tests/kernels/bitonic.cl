// A sorting network over each group.
// run: --grid 64 --group 32 i32[64]=random
#include "kernel.h"

kernel void bitonic(global int *data) {
  local int keys[32];
  uint item = get_local_id(0);
  keys[item] = data[get_global_id(0)];
  barrier();
  for (uint run = 2; run <= get_local_size(0); run *= 2)
    for (uint gap = run / 2; gap > 0; gap /= 2) {
      uint partner = item ^ gap;
      if (partner > item) {
        int a = keys[item], b = keys[partner];
        if ((a > b) == ((item & run) == 0)) {
          keys[item] = b;
          keys[partner] = a;
        }
      }
      barrier();
    }
  data[get_global_id(0)] = keys[item];
}
