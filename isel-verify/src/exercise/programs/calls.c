/* Each of SIGNATURES has a caller and a callee in each half of the program. Its types are given as letters. */
#ifdef __SIZEOF_INT128__
typedef __int128 widest;
#else
typedef int64_t widest;
#endif

union cell {
  _Alignas(16) int64_t integer;
  void *pointer;
  float single;
  double real;
  long double extended;
  widest wide;
} sent[RESULT + 1], received[RESULT + 1];

struct large { int64_t first, rest[31]; };

/* The call that is being made. */
static const char *letters;
static int named;

void read_unnamed(va_list *list) {
  for (int i = named; letters[i]; i++) {
    switch (letters[i]) {
      case 'i': received[i].integer = va_arg(*list, int32_t); break;
      case 'l': received[i].integer = va_arg(*list, int64_t); break;
      case 'p': received[i].pointer = va_arg(*list, void *); break;
      case 'd': received[i].real = va_arg(*list, double); break;
      default: received[i].extended = va_arg(*list, long double);
    }
  }
}

#define READ_UNNAMED(last) \
  va_list list; \
  va_start(list, last); \
  read_unnamed(OPAQUE(&list)); \
  va_end(list)

static uint64_t noise(void) {
  static uint64_t state = 1;
  state = state * 6364136223846793005u + 1442695040888963407u;
  return state ^ state >> 29;
}

static void prepare(int index, char letter) {
  uint64_t halves[2] = {noise(), noise()};
  memcpy(&sent[index], halves, sizeof halves);
  memset(&received[index], 0, sizeof halves);
  int32_t number = noise();
  if (letter == 'f') sent[index].single = number / 3.0f;
  if (letter == 'd') sent[index].real = number / 3.0;
  if (letter == 'D') sent[index].extended = number / 3.0L;
}

static int has_arrived(int index, char letter) {
  union cell *from = &sent[index], *to = &received[index];
  switch (letter) {
    case 'b': return to->integer == (int8_t)from->integer;
    case 'B': return to->integer == (uint8_t)from->integer;
    case 'h': return to->integer == (int16_t)from->integer;
    case 'H': return to->integer == (uint16_t)from->integer;
    case 'i': return to->integer == (int32_t)from->integer;
    case 'l': return to->integer == from->integer;
    case 'p': return to->pointer == from->pointer;
    case 'f': return to->single == from->single;
    case 'd': return to->real == from->real;
    case 'D': return to->extended == from->extended;
    default: return to->wide == from->wide;
  }
}

static void check_argument(int index) {
  if (has_arrived(index, letters[index])) return;
  for (int other = 0; letters[other]; other++)
    if (letters[other] == letters[index] && (sent[index] = sent[other], has_arrived(index, letters[index])))
      fail("argument %d arrives in place of argument %d", other + 1, index + 1);
  fail("argument %d doesn't arrive", index + 1);
}

static void check(const char *direction, const char *summary, char result, void (*caller)(void)) {
  testing("a call %s C of `%s`", direction, summary);
  for (int round = 0; round < 4; round++) {
    for (int i = 0; letters[i]; i++) prepare(i, letters[i]);
    prepare(RESULT, result);
    caller();
    for (int i = 0; letters[i]; i++) check_argument(i);
    if (!has_arrived(RESULT, result)) fail("the result doesn't arrive");
  }
}

static void test(void) {
#define CHECK(number, summary, argument_letters, named_count, result) \
  extern void our_caller_##number(void), their_caller_##number(void); \
  letters = argument_letters, named = named_count; \
  check("to", summary, result, our_caller_##number); \
  check("from", summary, result, their_caller_##number);
  SIGNATURES(CHECK)
}
