#include "text.h"
#include "zlib.h"

int main(void) {
  enum { SIZE = 6 << 20 };
  char *text = make_text(SIZE), *packed = malloc(2 * SIZE), *unpacked = malloc(SIZE);
  for (int level = 1; level <= 7; level += 3) {
    uLongf packed_size = 2 * SIZE, size = SIZE;
    if (compress2((Bytef *)packed, &packed_size, (Bytef *)text, SIZE, level) != Z_OK) return 1;
    if (uncompress((Bytef *)unpacked, &size, (Bytef *)packed, packed_size) != Z_OK) return 2;
    if (report(text, unpacked, SIZE, packed, packed_size)) return 3;
  }
}
