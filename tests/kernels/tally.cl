// Atomic updates of global memory, and those of local memory that give the old value.
// run: --grid 16 --group 8 u32[8] u32[16]=random
// llc: its compare-and-swap reads a result that it never asked for.
#include "kernel.h"

kernel void tally(global uint *totals, global const uint *in) {
  local uint next, largest, owner, slots[8];
  uint item = get_local_id(0), x = in[get_global_id(0)], nobody = 0;
  next = largest = owner = 0;
  barrier();
  slots[atomic_add(&next, 1)] = x;
  __atomic_fetch_max(&largest, x, __ATOMIC_SEQ_CST);
  if (__atomic_compare_exchange_n(&owner, &nobody, 1, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) atomic_add(totals, 1);
  barrier();
  atomic_add(totals + 1, slots[item]);
  __atomic_fetch_xor(totals + 2, largest + item * item, __ATOMIC_RELAXED);
  __atomic_fetch_or(totals + 4 + (x & 3), 1 << item, __ATOMIC_RELAXED);
}
