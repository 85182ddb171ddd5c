// Recursion and dynamic allocation far beyond the size of the first stack.
// clang-flags: -fsplit-stack

__attribute__((noinline)) static void touch(volatile char *bytes, long size) { bytes[0] = bytes[size - 1] = 1; }

__attribute__((noinline)) long descend(long depth, long b, long c, long d, long e, long f, long on_stack) {
  char bytes[10000];
  touch(bytes, sizeof bytes);
  if (depth == 0) return on_stack;
  long below = descend(depth - 1, b, c, d, e, f, on_stack + 1);
  return below + *(volatile char *)bytes;
}

__attribute__((noinline)) int allocate(long size) {
  char bytes[size];
  touch(bytes, size);
  return bytes[size - 1];
}

int main(void) { return descend(3000, 0, 0, 0, 0, 0, 7) != 6007 || allocate(16) != 1 || allocate(40 << 20) != 1; }
