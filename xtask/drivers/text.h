// Input for the compressors: words from a small vocabulary, with bursts of noise.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *make_text(size_t size) {
  char *text = malloc(size + 64), *at = text;
  uint32_t state = 2463534242u;
  while (at < text + size) {
    state ^= state << 13, state ^= state >> 17, state ^= state << 5;
    uint32_t word = state % 64 == 0 ? state : (state >> 8) % (1 + (state >> 20)) * 2654435761u;
    for (int letters = 2 + word % 7; letters--; word /= 13) *at++ = 'a' + word % 26;
    *at++ = state % 11 ? ' ' : '\n';
  }
  return text;
}

// Prints what was made, and whether the round trip gave the text back.
static int report(const char *text, const char *unpacked, size_t size, const char *packed, size_t packed_size) {
  uint32_t hash = 2166136261u;
  for (size_t i = 0; i < packed_size; i++) hash = (hash ^ (unsigned char)packed[i]) * 16777619u;
  printf("%zu -> %zu bytes, hash %08x\n", size, packed_size, hash);
  return memcmp(text, unpacked, size) != 0;
}
