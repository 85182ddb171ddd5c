// Ten million calls deep overflow the stack unless each replaces its caller.
#include "check.h"

#define TAIL __attribute__((musttail)) return
enum { DEPTH = 10000000 };

static int odd(int);
static NOINLINE int even(int n) { if (!n) return 1; TAIL odd(n - 1); }
static NOINLINE int odd(int n) { if (!n) return 0; TAIL even(n - 1); }

// Each argument moves to the place of its neighbour.
typedef long Rotation(int, long, long, long, long, long, long, long, long, long, double);
static Rotation *volatile next_rotation;
static long rotate(int n, long a, long b, long c, long d, long e, long f, long g, long h, long i, double x) {
  if (!n) return ((((((((a * 10 + b) * 10 + c) * 10 + d) * 10 + e) * 10 + f) * 10 + g) * 10 + h) * 10 + i) + x;
  TAIL next_rotation(n - 1, b, c, d, e, f, g, h, i, a, -x);
}

// Where a large structure is passed as a pointer to a copy, clang points into the frame that the call gives up.
#if defined __x86_64__ || defined __mips__
struct Block { int words[40]; };
static struct Block (*volatile next_swap)(int, struct Block, struct Block);
static struct Block swap(int n, struct Block a, struct Block b) {
  if (!n) { a.words[1] = b.words[39]; return a; }
  TAIL next_swap(n - 1, b, a);
}

static void swap_blocks(void) {
  next_swap = swap;
  struct Block block = swap(100001, (struct Block){{1, [39] = 2}}, (struct Block){{3, [39] = 4}});
  CHECK(block.words[0] == 3 && block.words[1] == 2 && block.words[39] == 4);
}
#else
static void swap_blocks(void) {}
#endif

int main(void) {
  CHECK(even(DEPTH) && odd(DEPTH + 1));
  next_rotation = rotate;
  CHECK(rotate(DEPTH + 1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 2) == 345678912 - 2);
  swap_blocks();
}
