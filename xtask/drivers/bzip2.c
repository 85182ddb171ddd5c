#include "bzlib.h"
#include "text.h"

int main(void) {
  enum { SIZE = 6 << 20 };
  char *text = make_text(SIZE), *packed = malloc(2 * SIZE), *unpacked = malloc(SIZE);
  unsigned packed_size = 2 * SIZE, size = SIZE;
  if (BZ2_bzBuffToBuffCompress(packed, &packed_size, text, SIZE, 9, 0, 0) != BZ_OK) return 1;
  if (BZ2_bzBuffToBuffDecompress(unpacked, &size, packed, packed_size, 0, 0) != BZ_OK) return 2;
  return report(text, unpacked, SIZE, packed, packed_size);
}
