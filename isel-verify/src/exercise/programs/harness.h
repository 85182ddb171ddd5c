/* The C half of a program defines `test`. The last line that the program prints is its verdict. */
#include <setjmp.h>
#include <signal.h>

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

static sigjmp_buf before_signal;
static void on_signal(int number) { siglongjmp(before_signal, 1); }

/* Whether the function faults or traps. The handler has a stack of its own, since the fault may be the stack's. */
static int raises_signal(void (*function)(void)) {
  static const int numbers[] = {SIGSEGV, SIGBUS, SIGILL, SIGTRAP, SIGFPE, SIGABRT};
  static char spare[1 << 16];
  sigaltstack(&(stack_t){.ss_sp = spare, .ss_size = sizeof spare}, NULL);
  for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
    sigaction(numbers[i], &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
  volatile int is_raised = 1;
  if (!sigsetjmp(before_signal, 1)) function(), is_raised = 0;
  for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) signal(numbers[i], SIG_DFL);
  return is_raised;
}

int main(void) {
  leave_no_core();
  limit_time();
  test();
  puts("passed");
  return 0;
}
