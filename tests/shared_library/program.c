#include <pthread.h>

extern int counter;
extern const char greeting[];
extern _Thread_local int per_thread;
extern int (*const table[])(void);
int call_replaced(void), bump(void), add_thread_locals(void), (*address_of_bump(void))(void);

_Thread_local int from_program = 100;

int replaced(void) { return 2; }

static void *in_thread(void *sum) {
  *(int *)sum = add_thread_locals();
  return 0;
}

int main(void) {
  counter += 10;
  if (bump() != 16 || counter != 16 || greeting[4] != 'o') return 1;
  if (call_replaced() != 2 || table[1]() != 2) return 2;
  if (address_of_bump() != bump || table[0] != bump) return 3;

  per_thread = 20;
  from_program = 200;
  if (add_thread_locals() != 231 || per_thread != 21) return 4;
  pthread_t thread;
  int sum = 0;
  if (pthread_create(&thread, 0, in_thread, &sum) || pthread_join(thread, 0)) return 5;
  return sum == 118 && add_thread_locals() == 233 ? 0 : 6;
}
