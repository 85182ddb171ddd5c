// Initialisers, sections, linkage, aliases and constructors.
// clang-flags: -fcommon
#include <stdint.h>
#include <string.h>

#include "check.h"

struct __attribute__((packed)) Packed { char tag; int *pointer; short small; };
typedef short Shorts __attribute__((vector_size(8)));

int numbers[5] = {1, 0, 0, -4};
int tentative;
struct Packed packed = {'p', &numbers[3], -2};
const char *const words[] = {"quote\" slash\\ line\n", "\3771", ""};
long double extended = -2.5L;
Shorts lanes = {1, -1, 0, 7};
_Alignas(256) char aligned[3];
_BitInt(24) odd = -3;

extern int absent __attribute__((weak));
extern int same[5] __attribute__((alias("numbers")));
int spaced __asm__("two words") = 11;

__attribute__((section("listed"), used)) static const int first = 3;
__attribute__((section("listed"), used)) static const int second = 4;
extern const int __start_listed[], __stop_listed[];

static int order;
__attribute__((constructor)) static void last(void) { order = order * 10 + 3; }
__attribute__((constructor(1000))) static void middle(void) { order = order * 10 + 2; }
__attribute__((constructor(200))) static void early(void) { order = order * 10 + 1; }

__attribute__((noinline)) static int by_distance(int which) {
  static const int distances[] = {&&zero - &&zero, &&one - &&zero};
  goto *(&&zero + distances[which]);
zero:
  return 10;
one:
  return 20;
}

int main(void) {
  void *volatile hidden = aligned;
  CHECK((uintptr_t)hidden % 256 == 0);
  CHECK(numbers[1] == 0 && numbers[4] == 0 && tentative == 0);
  CHECK(packed.tag == 'p' && *packed.pointer == -4 && packed.small == -2);
  volatile int zero = 0;
  CHECK(strlen(words[zero]) == 19 && words[zero][5] == '"' && words[zero][18] == '\n');
  CHECK(words[zero + 1][0] == '\377' && words[zero + 1][1] == '1' && !*words[zero + 2]);
  CHECK(extended == -2.5L && lanes[1] == -1 && lanes[3] == 7 && odd == -3 && spaced == 11);
  CHECK(&absent == 0 && same[3] == -4);
  CHECK(__stop_listed - __start_listed == 2 && __start_listed[0] + __start_listed[1] == 7);
  CHECK(order == 123);
  CHECK(by_distance(zero) == 10 && by_distance(zero + 1) == 20);
  return 0;
}
