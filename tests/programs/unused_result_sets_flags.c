// An instruction whose result is unused stays if its flags are tested.
__attribute__((noinline)) int product_overflows(unsigned a, unsigned b) { return __builtin_mul_overflow(a, b, &a); }
__attribute__((noinline)) int sum_overflows(int a, int b) { return __builtin_add_overflow(a, b, &a); }

int main(void) {
  volatile int big = 0x7fffffff, small = 3;
  return !product_overflows(big, small) || product_overflows(small, small) || !sum_overflows(big, small)
    || sum_overflows(small, small);
}
