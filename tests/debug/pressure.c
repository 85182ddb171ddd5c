// More values than registers, across calls, joins and a loop. Each is a known function of `seed` and `round`.

volatile unsigned seed = 1000, sink;

#define EACH(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)
#define DEFINE(n) unsigned v##n = seed * (n + 2);
#define USE(n) sink = v##n ^ round;

__attribute__((noinline)) void pause(unsigned value) { sink = value; }

__attribute__((noinline)) void pressure(unsigned rounds) {
  EACH(DEFINE)
  for (unsigned round = 0; round < rounds; round++) {
    if (sink & 1)
      pause(v3 + v12);
    EACH(USE)
  }
  pause(v0);
  pause(v15);
  sink = 0;
}

int main(void) {
  pressure(seed / 333);
  return 0;
}
