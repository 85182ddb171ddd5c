/* Serves the requests of `process.rs`, which defines their format. Numbers are little-endian. */
#include <setjmp.h>
#include <sys/mman.h>

#define DATA_BYTES 64

enum request { RUN, FIND_LANDING, CONTEND };
enum update { SWAP, CAS, ADD, SUB, AND, NAND, OR, XOR, SMIN, SMAX, UMIN, UMAX };
enum verdict { ATOMIC, LOST_UPDATE, NO_OVERLAP };

extern const struct { void (*run)(void *slots); void *landing; } isel_routines[];

static _Alignas(64) unsigned char slots[1 << 16];
/* Any access to the pages on either side of this one faults. */
static unsigned char *page;

static void receive(void *to, size_t size) {
  for (ssize_t count; size > 0; to = (char *)to + count, size -= count)
    if ((count = read(0, to, size)) <= 0) _exit(0);
}

static void reply(const void *from, size_t size) {
  for (ssize_t count; size > 0; from = (const char *)from + count, size -= count)
    if ((count = write(1, from, size)) <= 0) _exit(1);
}

static void receive_numbers(uint32_t *numbers, int count) {
  unsigned char bytes[32], *at = bytes;
  receive(bytes, 4 * count);
  for (int i = 0; i < count; i++, at += 4) numbers[i] = at[0] | at[1] << 8 | at[2] << 16 | (uint32_t)at[3] << 24;
}

static void reply_number(uint64_t number) {
  unsigned char bytes[8];
  for (int i = 0; i < 8; i++) bytes[i] = number >> 8 * i;
  reply(bytes, 8);
}

/* One thread runs an atomic update on a lane of a word, while another adds to that word. Each sums the changes that
   it believes it made. If an update isn't atomic, it undoes some of the other's, and the sums don't explain the word. */
static struct {
  void (*run)(void *);
  size_t size;
  uint32_t update, width, lane, operand, expected, result, is_sign_extended;
  uintptr_t *word, changed, added;
  int overlaps, is_over;
} race;

static uint64_t get(const volatile void *from) {
  switch (race.width) {
    case 1: return *(const volatile uint8_t *)from;
    case 2: return *(const volatile uint16_t *)from;
    case 4: return *(const volatile uint32_t *)from;
    default: return *(const volatile uint64_t *)from;
  }
}

static void put(volatile void *to, uint64_t value) {
  switch (race.width) {
    case 1: *(volatile uint8_t *)to = value; break;
    case 2: *(volatile uint16_t *)to = value; break;
    case 4: *(volatile uint32_t *)to = value; break;
    default: *(volatile uint64_t *)to = value;
  }
}

/* Gives an input of the update its value, with the copies of the sign that its register may have to hold. */
static void put_input(unsigned char *to, uint64_t value) {
  if (race.is_sign_extended) {
    int above = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? sizeof(uintptr_t) - race.width : 0;
    memset(to - above, -(value >> (8 * race.width - 1) & 1), sizeof(uintptr_t));
  }
  put(to, value);
}

/* The word that has `value` in the lane, and zeros elsewhere. */
static uintptr_t in_lane(uint64_t value) {
  union { uintptr_t word; unsigned char bytes[sizeof(uintptr_t)]; } lanes = {0};
  uint64_t narrow;
  put(&narrow, value);
  __asm__ volatile("" : : "r"(&narrow) : "memory");
  memcpy(lanes.bytes + race.lane % sizeof(uintptr_t), &narrow, race.width);
  return lanes.word;
}

static uint64_t updated(uint64_t old, uint64_t operand, uint64_t expected) {
  uint64_t sign = (uint64_t)1 << (8 * race.width - 1);
  switch (race.update) {
    case SWAP: return operand;
    case CAS: return old == expected ? operand : old;
    case ADD: return old + operand;
    case SUB: return old - operand;
    case AND: return old & operand;
    case NAND: return ~(old & operand);
    case OR: return old | operand;
    case XOR: return old ^ operand;
    case SMIN: return (old ^ sign) < (operand ^ sign) ? old : operand;
    case SMAX: return (old ^ sign) > (operand ^ sign) ? old : operand;
    case UMIN: return old < operand ? old : operand;
    default: return old > operand ? old : operand;
  }
}

static void keep_updating(void) {
  static _Alignas(64) unsigned char own[sizeof slots];
  time_t deadline = time(NULL) + OVERLAP_SECONDS;
  uint64_t random = 1;
  uintptr_t last_added = 0;
  for (unsigned turn = 1; race.overlaps < ENOUGH_OVERLAPS && (turn % 4096 || time(NULL) < deadline); turn++) {
    memcpy(own, slots, race.size);
    random = random * 6364136223846793005u + 1442695040888963407u;
    put_input(own + race.operand, random >> 16 ^ random << 48);
    if (race.update == CAS) put_input(own + race.expected, get(page + race.lane));
    uint64_t operand = get(own + race.operand), expected = get(own + race.expected);
    race.run(own);
    uint64_t old = get(own + race.result);
    race.changed += in_lane(updated(old, operand, expected)) - in_lane(old);

    uintptr_t added = __atomic_load_n(&race.added, __ATOMIC_RELAXED);
    race.overlaps += added != last_added;
    last_added = added;
  }
  __atomic_store_n(&race.is_over, 1, __ATOMIC_RELAXED);
}

static void *keep_adding(void *unused) {
  const uintptr_t in_every_byte = (uintptr_t)0x0b0907050d030b01u;
  while (!__atomic_load_n(&race.is_over, __ATOMIC_RELAXED)) {
    __atomic_fetch_add(race.word, in_every_byte, __ATOMIC_RELAXED);
    __atomic_store_n(&race.added, race.added + in_every_byte, __ATOMIC_RELAXED);
  }
  return unused;
}

static enum verdict contend(void (*run)(void *), size_t size) {
  uint32_t numbers[7];
  receive_numbers(numbers, 7);
  race = (__typeof__(race)){
      run, size, numbers[0], numbers[1], numbers[2], numbers[3], numbers[4], numbers[5], numbers[6]};
  race.word = (uintptr_t *)page + race.lane / sizeof(uintptr_t);
  uintptr_t first = *race.word;
  if (!run_together(keep_updating, keep_adding)) return NO_OVERLAP;
  if (*race.word != first + race.changed + race.added) return LOST_UPDATE;
  return race.overlaps < ENOUGH_OVERLAPS ? NO_OVERLAP : ATOMIC;
}

/* If the description's `saved` lacks a register, the routine may overwrite it. The jump puts it back. */
static __attribute__((noinline)) void run_apart(void (*run)(void *)) {
  static jmp_buf before;
  if (_setjmp(before)) return;
  run(slots);
  _longjmp(before, 1);
}

int main(void) {
  size_t page_size = sysconf(_SC_PAGESIZE);
  unsigned char *pages = mmap(NULL, 3 * page_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED || mprotect(page = pages + page_size, page_size, PROT_READ | PROT_WRITE) != 0) return 1;
  leave_no_core();
  reply_number((uintptr_t)slots);
  reply_number((uintptr_t)page);
  reply_number(page_size);
  for (;;) {
    uint32_t header[4];
    receive_numbers(header, 4);
    uint32_t request = header[0], routine = header[1], size = header[2], offset = header[3];
    if (request == FIND_LANDING) {
      reply_number((uintptr_t)isel_routines[routine].landing);
      continue;
    }
    receive(slots, size + DATA_BYTES);
    memcpy(page + offset, slots + size, DATA_BYTES);
    limit_time();
    if (request == CONTEND) {
      reply_number(contend(isel_routines[routine].run, size));
    } else {
      run_apart(isel_routines[routine].run);
      memcpy(slots + size, page + offset, DATA_BYTES);
      reply(slots, size + DATA_BYTES);
    }
  }
}
