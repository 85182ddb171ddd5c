#include "lz4.h"
#include "lz4hc.h"
#include "text.h"

#ifndef SIZE
#define SIZE (8 << 20)
#endif

int main(void) {
  char *text = make_text(SIZE), *packed = malloc(2 * SIZE), *unpacked = malloc(SIZE);
  for (int round = 0; round < 8; round++) {
    int packed_size = round < 6 ? LZ4_compress_fast(text, packed, SIZE, 2 * SIZE, 1 + round)
                                : LZ4_compress_HC(text, packed, SIZE, 2 * SIZE, 4 * round - 20);
    if (LZ4_decompress_safe(packed, unpacked, packed_size, SIZE) != SIZE) return 1;
    if (report(text, unpacked, SIZE, packed, packed_size)) return 2;
  }
}
