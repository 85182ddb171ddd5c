// __builtin_longjmp returns to __builtin_setjmp with the caller's values intact.

static void *buffer[5];
static volatile int seed = 7;

__attribute__((noinline)) static void leave(int depth) {
  if (depth == 0) __builtin_longjmp(buffer, 1);
  leave(depth - 1);
  seed = 0;
}

int main(void) {
  int a = seed * 3, b = seed + 5;
  if (__builtin_setjmp(buffer)) return !(a == 21 && b == 12 && seed == 7);
  leave(5);
  return 2;
}
