// Every kind of constraint.
#include <unistd.h>

#include "check.h"

static volatile int one = 1;
static int global = 5;

static NOINLINE int is_zero(int x) {
  asm goto("beqz %0, %l1" : : "r"(x) : : zero);
  return 0;
zero:
  return 1;
}

int main(void) {
  int a = one * 10, b = one * 3, sum;
  asm("addu %0, %1, %2; addiu %0, %0, %3" : "=r"(sum) : "r"(a), "d"(b), "I"(-4));
  CHECK(sum == 9);
  asm("subu %0, %0, %1" : "+r"(sum) : "r"(b));
  CHECK(sum == 6);
  asm("li %0, 100; addu %0, %0, %1; addu %0, %0, %2" : "=&r"(sum) : "r"(one), "r"(one));
  CHECK(sum == 102);
  asm("multu %1, %2; mfhi %0" : "=r"(sum) : "r"(-one), "r"(b) : "hi", "lo");
  CHECK(sum == 2);

  register int number asm("$2") = 4020;
  asm volatile("syscall" : "+r"(number) : : "$3", "$7", "$8", "$9", "$10", "$11", "$12", "$13", "$14", "$15", "$24",
               "$25", "hi", "lo", "memory");
  sum = number;
  CHECK(sum == getpid());

  int cells[2] = {one, 2}, scratch;
  asm("lw %1, %2; addiu %1, %1, %3; sw %1, %0" : "=m"(cells[1]), "=&r"(scratch) : "m"(global), "i"(7));
  CHECK(cells[1] == 12 && scratch == 12);

  double x = one * 2.25, root;
  float single = one;
  asm("sqrt.d %0, %1" : "=f"(root) : "f"(x));
  asm("add.s %0, %0, %0" : "+f"(single));
  asm("lui $8, 0x8000; xor %0, %0, $8" : "+r"(single) : : "$8");
  asm volatile("move $16, $0; move $17, $0; mtc1 $0, $f20; mtc1 $0, $f0" : : : "$16", "$17", "$f20", "$f0");
  CHECK(root == 1.5 && single == -2 && x == 2.25 && a == 10 && b == 3);
  CHECK(is_zero(one - 1) && !is_zero(one));
}
