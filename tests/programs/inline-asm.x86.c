// Every kind of constraint.
#include <unistd.h>

#include "check.h"

static volatile long one = 1;
static int global = 5;

static NOINLINE int is_zero(long x) {
  asm goto("testq %0, %0; jz %l1" : : "r"(x) : "cc" : zero);
  return 0;
zero:
  return 1;
}

int main(void) {
  long a = one * 10, b = one * 3, sum, pid;
  asm("leaq %c3(%1,%2), %0" : "=r"(sum) : "r"(a), "r"(b), "i"(4));
  CHECK(sum == 17);
  asm("subq %1, %0" : "+r"(sum) : "g"(b) : "cc");
  CHECK(sum == 14);
  asm("movq $100, %0; addq %1, %0; addq %2, %0" : "=&r"(sum) : "r"(one), "r"(one));
  CHECK(sum == 102);
  asm("movq $100, %0; addq %1, %0" : "=&a"(sum) : "r"(one));
  CHECK(sum == 101);

  unsigned long low, high;
  asm("mulq %3" : "=a"(low), "=d"(high) : "0"(-one), "rm"(b));
  CHECK(low == -3ul && high == 2);
  asm volatile("syscall" : "=a"(pid) : "a"(39L) : "rcx", "r11", "memory");
  CHECK(pid == getpid());
  register long tenth asm("r10") = a;
  asm("movq %%r10, %0" : "=r"(sum) : "r"(tenth));
  CHECK(sum == 10);

  int cells[2] = {one, 2};
  asm("addl %2, %0; incl %1" : "+m"(cells[1]), "+m"(global) : "ir"(7));
  CHECK(cells[1] == 9 && global == 6);
  asm("movl %1, %0" : "=r,m"(cells[0]) : "m,r"(global));
  asm("incl %0" : "+g"(cells[0]));
  CHECK(cells[0] == 7);

  char byte = one;
  short half = 0x1234 * one;
  asm("shlb %2, %0; rolw $8, %1" : "+q"(byte), "+r"(half) : "I"(3));
  asm("movzbl %b1, %k0" : "=r"(sum) : "r"(0x1ff * one));
  CHECK(byte == 8 && half == 0x3412 && sum == 0xff);

  double x = one * 2.25, root;
  asm("sqrtsd %1, %0" : "=x"(root) : "x"(x));
  asm("btcq $63, %0" : "+r"(root));
  asm volatile("xorl %%ebx, %%ebx; xorl %%r12d, %%r12d; xorps %%xmm0, %%xmm0; xorps %%xmm1, %%xmm1"
               : : : "rbx", "r12", "xmm0", "xmm1");
  CHECK(root == -1.5 && x == 2.25 && a == 10 && b == 3);
  CHECK(is_zero(one - 1) && !is_zero(one));
}
