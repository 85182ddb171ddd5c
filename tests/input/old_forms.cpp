// Each line of `main` makes IR whose form has changed since LLVM 15.

extern "C" int printf(const char *, ...);
extern "C" int absent __attribute__((weak));

struct Shape { virtual int area() const = 0; };
struct Square : Shape { int side = 3; int area() const override { return side * side; } };

volatile int three = 3;
thread_local int per_thread = 7;
int table[64];

__attribute__((noinline)) int sum(int count, ...) {
  __builtin_va_list list;
  __builtin_va_start(list, count);
  int total = 0;
  while (count--) total += __builtin_va_arg(list, int);
  __builtin_va_end(list);
  return total;
}

__attribute__((noinline)) int last_of(int length) {
  volatile int cells[length];
  for (int at = 0; at < length; at++) cells[at] = at + 1;
  return cells[length - 1];
}

int caught() {
  try { throw 14 * three; } catch (int thrown) { return thrown; }
}

int main() {
  Square square;
  Shape *volatile shape = &square;
  printf("%d ", shape->area());                                         // `inrange` on an index
  printf("%d ", (&absent ? 2 : 1) + (int)((long)table % 2) * three);  // constant expressions
  printf("%d ", last_of(three));                                        // `llvm.stacksave` without a type
  printf("%d ", sum(3, 1, 2, three));                                   // `llvm.va_start` without a type
  int total = 0;
  for (int at = 0; at < 61 + three; at++) table[at] = at;
  for (int cell : table) total += cell;
  printf("%d ", total);                                                 // `undef` lanes
  printf("%d ", per_thread);                                            // no `llvm.threadlocal.address`
  printf("%d ", caught());                                              // `llvm.eh.typeid.for` without a type
  printf("%d\n", __builtin_isnormal(three * 1.0));                      // no `llvm.is.fpclass`
}
