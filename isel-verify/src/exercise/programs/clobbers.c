/* Each runs the instruction, on the range if it takes one. The last copies the first half of each array to the second. */
typedef void subject(char *start, char *end, uintptr_t noise, uintptr_t *words, double *floats);
subject alone, after_noise, among_values;

static void test(void) {
  static _Alignas(256) char memory[1024];
  static const int ranges[][2] = {{0, 0}, {0, 4}, {4, 200}, {256, 1024}};
  for (size_t range = 0; range < sizeof ranges / sizeof *ranges; range++) {
    char *start = memory + ranges[range][0], *end = memory + ranges[range][1];
    uintptr_t words[2 * LIVE_VALUES] = {0};
    double floats[2 * LIVE_VALUES] = {0};
    for (int i = 0; i < LIVE_VALUES; i++) words[i] = 0x01010101u * (i + 1), floats[i] = (i + 1) / 7.0;
    testing("a function that does nothing else");
    alone(start, end, 0, words, floats);
    testing("a function that leaves noise in its `clobbers`");
    after_noise(start, end, 0, words, floats), after_noise(start, end, -1, words, floats);
    testing("a function that keeps a value in every register");
    among_values(start, end, 0, words, floats);
    for (int i = 0; i < LIVE_VALUES; i++)
      if (words[LIVE_VALUES + i] != words[i] || floats[LIVE_VALUES + i] != floats[i]) fail("it loses one");
  }
}
