/* The C half of a program defines `test`. The last line that the program prints is its verdict. */
static void test(void);

static void say(const char *verdict, const char *format, va_list arguments) {
  printf("%s ", verdict);
  vprintf(format, arguments);
  putchar('\n');
  fflush(stdout);
}

#define SAY(verdict) \
  va_list arguments; \
  va_start(arguments, format); \
  say(verdict, format, arguments); \
  va_end(arguments)

/* Names what comes next, which is blamed for a failure or a crash. */
static void testing(const char *format, ...) { SAY("testing"); }
static void fail(const char *format, ...) { SAY("failed"); _exit(1); }
static void skip(const char *format, ...) { SAY("skipped"); _exit(0); }

/* Hides where a value came from, so that the optimiser can't decide a test of it beforehand. */
#define OPAQUE(value) ({ __typeof__(value) volatile hidden = (value); hidden; })

int main(void) {
  leave_no_core();
  limit_time();
  test();
  puts("passed");
  return 0;
}
