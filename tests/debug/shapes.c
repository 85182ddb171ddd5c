// A comment of the form "@name" marks a line that a test stops at.

enum colour { RED, GREEN = 5, BLUE = -2 };

struct box {
  int width;
  double ratio;
  enum colour colour;
  unsigned flag : 3;
  const char *label;
  short corners[2];
};

int total = 40;
static const char *const names[] = {"first", "second"};
_Thread_local int per_thread = 17;
volatile int sink;

__attribute__((noinline)) void touch(const void *pointer) {
  sink = 3; // @touch
  __asm__ volatile("" : : "r"(pointer) : "memory");
}

static inline __attribute__((always_inline)) int inner(struct box *box, int extra) {
  touch(box); // @inner
  return box->width + extra;
}

__attribute__((noinline)) int outer(struct box *box, int count, double scale) {
  sink = count;                      // @outer
  sink = (int)scale;                 // @second
  int area = inner(box, count) * 3;  // @call
  sink = area;                       // @area
  return area;
}

// `cell` and `low` exist in the IR, but fold into the instructions that use them.
__attribute__((noinline)) int folded(int *cells, long wide) {
  int *cell = cells + 2;
  short low = (short)wide;
  int never_used = (int)wide + 100;
  sink = 1; // @folded
  *(volatile short *)cell = low;
  return cells[0];
}

// So does `chosen`, which is the sum of two registers.
__attribute__((noinline)) void picks(int *cells, long index) {
  int *chosen = cells + index;
  sink = 4; // @picks
  *(volatile int *)chosen = 0;
}

#ifdef __SIZEOF_INT128__
__attribute__((noinline)) long split(unsigned long a, unsigned long b) {
  unsigned __int128 both = (unsigned __int128)a * b;
  sink = 0; // @split
  return (long)(both >> 64) ^ (long)both;
}
#endif

__attribute__((noinline)) void forgets(int early) {
  sink = early;
  touch(0);
  sink = 2; // @forgets
}

int main(void) {
  struct box box = {7, 0.5, BLUE, 6, names[sink], {-1, 300}};
  int cells[4] = {10, 11, 12, 13};
  total += outer(&box, 4, 2.5); // @main
  folded(cells, 0x50007);
  picks(cells, 3);
#ifdef __SIZEOF_INT128__
  split(0x4000000000000001, 12);
#endif
  forgets(9);
  return total + per_thread != 90;
}
