// Each `switch` agrees with a chain of comparisons, near every case and at the ends of its type.
#include "check.h"

static volatile int sink;

#define CASE(low, high, result) case low ... high: sink = result; break;
#define ROW(low, high, result) {low, high, result},
#define SWITCH(name, T, CASES) \
  static NOINLINE int name(T x) { sink = -1; switch (x) { CASES(CASE) } return sink; } \
  static void check_##name(void) { \
    static const struct { T low, high; int result; } rows[] = { CASES(ROW) {0, 0, -2} }; \
    for (unsigned near = 0; near < sizeof rows / sizeof *rows; near++) \
      for (int distance = -70; distance <= 70; distance++) \
        for (int flipped = 0; flipped < 3; flipped++) { \
          T x = (T)((unsigned _BitInt(128))rows[near].low + distance + ((unsigned _BitInt(128))flipped << 31 * flipped)); \
          int wanted = -1; \
          for (int row = 0; rows[row].result != -2; row++) \
            if (rows[row].low <= x && x <= rows[row].high) wanted = rows[row].result; \
          CHECK(name(x) == wanted); \
        } \
  }

#define ONE(F, value) F(value, value, (int)(value & 63))
#define RUN(F, first) ONE(F, (first)) ONE(F, (first + 1)) ONE(F, (first + 3)) ONE(F, (first + 4)) ONE(F, (first + 7))
#define DENSE(F) RUN(F, 1) RUN(F, 10) F(20, 25, 99)
#define ENDS(F) RUN(F, -128) RUN(F, -3) RUN(F, 120)
#define HIGH(F) RUN(F, 124) RUN(F, 248)
#define BITS(F) F(9, 10, 1) F(13, 13, 1) F(31, 33, 1) F(40, 40, 1) F(62, 63, 1) F(1000, 1000, 2) F(1004, 1004, 2) F(1009, 1009, 2)
#define SPARSE(F) ONE(F, -2147483647) RUN(F, -70000) ONE(F, 5) ONE(F, 4000) RUN(F, 900000) ONE(F, 2147483647)
#define WIDE(F) RUN(F, -0x7fffffffffffffffLL) RUN(F, 0) RUN(F, 0xfffffffdLL) RUN(F, 0x7ffffffffffffff8LL)

SWITCH(dense, int, DENSE)
SWITCH(ends, signed char, ENDS)
SWITCH(high, unsigned char, HIGH)
SWITCH(bits, unsigned short, BITS)
SWITCH(sparse, int, SPARSE)
SWITCH(odd, _BitInt(35), SPARSE)
SWITCH(wide, long long, WIDE)
SWITCH(wider, _BitInt(100), WIDE)

int main(void) {
  check_dense(); check_ends(); check_high(); check_bits(); check_sparse(); check_odd(); check_wide(); check_wider();
}
