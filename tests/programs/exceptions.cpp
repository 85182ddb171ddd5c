// Catching by type, clean-ups, rethrowing, specifications, and values that live across a throw.
// clang-flags: -std=c++14
#include <exception>
#include <initializer_list>

#include "check.h"

static int destroyed;
static volatile int one = 1;
struct Guard { int weight; ~Guard() { destroyed = destroyed * 10 + weight; } };
struct Base { virtual ~Base() {} int code = 7; };
struct Derived : Base {};
struct Large { long words[40]; };

NOINLINE int raise(int kind) {
  Guard guard{1};
  if (kind == 1) throw 42;
  if (kind == 2) throw Derived();
  if (kind == 3) throw 2.5;
  return kind;
}

NOINLINE int with_stack_arguments(Large large, int kind) {
  char *dynamic = (char *)__builtin_alloca(kind * 100 + 1);
  Guard guard{2};
  asm volatile("" : : "r"(dynamic) : "memory");
  return raise(kind) + large.words[39];
}

NOINLINE int classify(int kind) {
  try {
    return with_stack_arguments(Large{}, kind);
  } catch (int number) {
    return number;
  } catch (const Base &base) {
    return base.code;
  } catch (...) {
    return -1;
  }
}

NOINLINE double survivors(int a, int b, double x) {
  int stage = a * 3, c = a ^ b, d = a * b, e = a - b, f = a << b, g = b << a;
  double y = x * x;
  try {
    raise(0);
    stage += b;
    raise(a);
    stage = 1000;
    raise(b);
  } catch (int) {
    return stage + c + d + e + f + g + y;
  }
  return 0;
}

NOINLINE void rethrow() {
  try { raise(2); } catch (Base &base) { base.code++; Guard guard{3}; throw; }
}

NOINLINE void specified(int kind) throw(int) { raise(kind); }

int main() {
  CHECK(classify(0) == 0 && classify(1) == 42 && classify(2) == 7 && classify(3) == -1);
  CHECK(destroyed == 12121212);
  destroyed = 0;
  CHECK(survivors(one, one + 1, one * 1.5) == 5 + 3 + 2 - 1 + 4 + 4 + 2.25);
  int caught = 0;
  try { rethrow(); } catch (Derived &derived) { caught = derived.code; }
  CHECK(caught == 8 && destroyed == 1113);
  std::set_unexpected([] { throw 5; });
  for (int kind : {1, 3}) {
    destroyed = 0;
    try { specified(kind); } catch (int number) { caught += number; }
  }
  CHECK(caught == 8 + 42 + 5);
}
