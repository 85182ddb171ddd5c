int counter = 5;
const char greeting[] = "hello";
_Thread_local int per_thread = 7;
static _Thread_local int hidden_per_thread = 11;
extern _Thread_local int from_program;
extern int absent(void) __attribute__((weak));

// The program has its own, which outranks this.
__attribute__((noinline, weak)) int replaced(void) { return 1; }

int call_replaced(void) { return replaced() + (absent ? absent() : 0); }
int bump(void) { return ++counter; }
int add_thread_locals(void) { return per_thread++ + hidden_per_thread++ + from_program; }
int (*address_of_bump(void))(void) { return bump; }

int (*const table[])(void) = {bump, call_replaced};
