/* Each of CALLERS passes the numbers from 1 up to its count to the function whose address is at `place`. */
typedef int32_t word;

void interrupt(void) {}

/* To reach this, a callee may need its own address in the register that the convention names. */
word one = 1;

static word take_1(word a) { return a * one; }
static word take_3(word a, word b, word c) { return take_1(a) + 2 * b + 3 * c; }
static word take_4(word a, word b, word c, word d) { return take_3(a, b, c) + 4 * d; }
static word take_6(word a, word b, word c, word d, word e, word f) { return take_4(a, b, c, d) + 5 * e + 6 * f; }
static word take_8(word a, word b, word c, word d, word e, word f, word g, word h) {
  return take_6(a, b, c, d, e, f) + 7 * g + 8 * h;
}
static word take_12(word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k, word l) {
  return take_8(a, b, c, d, e, f, g, h) + 9 * i + 10 * j + 11 * k + 12 * l;
}

static void check(const char *kind, int count, word (*caller)(void **, word *), void *callee) {
  testing("%s, with %d argument%s", kind, count, count == 1 ? "" : "s");
  word next = 1, wanted = 0;
  for (word i = 1; i <= count; i++) wanted += i * i;
  if (caller(&callee, &next) != wanted) fail("it gives the wrong result");
}

static void test(void) {
#define CHECK(name, kind, count) extern word name(void **, word *); check(kind, count, name, take_##count);
  CALLERS(CHECK)
}
