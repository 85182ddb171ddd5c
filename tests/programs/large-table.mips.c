// A global offset table of any size, and the low half of a product as an operand of inline assembly.
// clang-flags: -mxgot -fPIC
#include "check.h"

extern int optind;
int getpid(void);

int main(void) {
  int square;
  asm("mult %1, %1" : "=l"(square) : "r"(optind + 6) : "hi");
  CHECK(square == 49 && getpid() > 0);
  return 0;
}
