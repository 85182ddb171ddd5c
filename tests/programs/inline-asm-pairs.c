// A value of two registers passes through assembly that doesn't name it, beside operands that are named.

#ifdef __SIZEOF_INT128__
typedef unsigned __int128 pair;
#else
typedef unsigned long long pair;
#endif

volatile pair given = (pair)0x1234567 << 4 * sizeof(pair) | 0x89abcdef;

int main(void) {
  pair copy;
  int small;
  __asm__("# %1" : "=r"(copy), "=r"(small) : "0"(given), "1"(5));
  return copy != given || small != 5;
}
