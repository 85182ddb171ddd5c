// A structure that is passed on the stack keeps an alignment beyond the stack's own.
#include <stdint.h>

struct wide {
  _Alignas(128) long words[3];
};

// In assembly, because a callee of ours would copy it to an aligned place.
uintptr_t address_of(struct wide);
__asm__(".text\naddress_of: leaq 8(%rsp), %rax\nret");

__attribute__((noinline)) static uintptr_t pass(const struct wide *from) { return address_of(*from) % 128; }

// The stack pointer moves by a multiple of 16 here, and the argument lies right at it.
__attribute__((noinline)) static uintptr_t pass_below(int bytes, const struct wide *from) {
  *(volatile char *)__builtin_alloca(bytes) = 0;
  return address_of(*from) % 128;
}

struct wide global;

int main(void) {
  for (int depth = 0; depth < 8; depth++) {
    *(volatile char *)__builtin_alloca(1 + depth % 2) = 0;
    if (pass(&global) || pass_below(1 + 16 * depth, &global)) return 1;
  }
}
