// Encodes a picture as JPEG and decodes it again, which stb_image does with the intrinsics of SSE2.
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

#ifndef STBI_SSE2
#error stb_image has left out its SSE2 paths
#endif

enum { WIDTH = 333, HEIGHT = 201 };

static unsigned char picture[HEIGHT][WIDTH][3], file[1 << 20];
static int length;

static void append(void *unused, void *bytes, int count) {
  memcpy(file + length, bytes, count);
  length += count;
}

int main(void) {
  for (int y = 0; y < HEIGHT; y++)
    for (int x = 0; x < WIDTH; x++)
      for (int colour = 0; colour < 3; colour++) picture[y][x][colour] = (x * x + y * y * colour) >> (4 + colour);

  // Up to a quality of 90 the colours have half the resolution, and the decoder enlarges them.
  for (int quality = 20; quality <= 100; quality += 20) {
    int width, height, colours;
    length = 0;
    if (!stbi_write_jpg_to_func(append, NULL, WIDTH, HEIGHT, 3, picture, quality)) return 1;
    unsigned char *decoded = stbi_load_from_memory(file, length, &width, &height, &colours, 4);
    if (!decoded) return 2;
    unsigned hash = 2166136261u;
    for (int i = 0; i < width * height * 4; i++) hash = (hash ^ decoded[i]) * 16777619u;
    printf("quality %d: %d bytes, hash %08x\n", quality, length, hash);
    stbi_image_free(decoded);
  }
}
