// A frame larger than the guard page faults on that page instead of jumping it.
// clang-flags: -fstack-clash-protection
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "check.h"

enum { PAGE = 4096, PAGES = 128 };
static sigjmp_buf back;
static volatile int dynamic_size = 40 * PAGE;

static void on_fault(int number) { siglongjmp(back, number); }
__attribute__((noinline)) static void touch(volatile char *lowest) { *lowest = 1; }

static void few_pages(void) { char bytes[4 * PAGE]; touch(bytes); }
static void many_pages(void) { char bytes[40 * PAGE]; touch(bytes); }
static void dynamic(void) { char bytes[dynamic_size]; touch(bytes); }
static void realigned(void) { _Alignas(32 * PAGE) char bytes[8]; touch(bytes); }

static int faults(void (*function)(void), int guarded) {
  char *stack = mmap(0, PAGES * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (guarded) mprotect(stack + (PAGES - 3) * PAGE, PAGE, PROT_NONE);
  static ucontext_t here, there;
  getcontext(&there);
  there.uc_stack = (stack_t){.ss_sp = stack, .ss_size = PAGES * PAGE};
  there.uc_link = &here;
  makecontext(&there, function, 0);
  if (sigsetjmp(back, 1)) return 1;
  swapcontext(&here, &there);
  return 0;
}

int main(void) {
  static char spare[1 << 16];
  sigaltstack(&(stack_t){.ss_sp = spare, .ss_size = sizeof spare}, 0);
  sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault, .sa_flags = SA_ONSTACK}, 0);
  void (*functions[])(void) = {few_pages, many_pages, dynamic, realigned};
  for (int i = 0; i < 4; i++) CHECK(faults(functions[i], 1) && !faults(functions[i], 0));
  return 0;
}
