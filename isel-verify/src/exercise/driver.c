/* Says where its buffer is. Then, for each request: reads a case's number, a size and that many bytes into the
   buffer, runs the case, and writes the buffer back. Numbers are little-endian. `cases` is declared before this. */
#include <stdint.h>
#include <unistd.h>

static _Alignas(64) unsigned char buffer[1 << 16];

static int receive(unsigned char *to, size_t size) {
  for (ssize_t count; size > 0; to += count, size -= count)
    if ((count = read(0, to, size)) <= 0) return 0;
  return 1;
}

static void reply(const unsigned char *from, size_t size) {
  for (ssize_t count; size > 0; from += count, size -= count)
    if ((count = write(1, from, size)) <= 0) _exit(1);
}

int main(void) {
  unsigned char header[8];
  for (int i = 0; i < 8; i++) header[i] = (uint64_t)(uintptr_t)buffer >> 8 * i;
  reply(header, 8);
  while (receive(header, 6)) {
    size_t size = header[4] | header[5] << 8;
    if (!receive(buffer, size)) return 1;
    alarm(10);
    cases[header[0] | header[1] << 8 | (uint32_t)header[2] << 16 | (uint32_t)header[3] << 24](buffer);
    alarm(0);
    reply(buffer, size);
  }
  return 0;
}
