// Runs a kernel on the host. Each work item is a coroutine, which gives way at a barrier.
//
// usage: host GRID-X GRID-Y GRID-Z GROUP-X GROUP-Y GROUP-Z FILE...
// Each argument of the kernel is a file, which is changed in place.
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

enum { MOST_ITEMS = 256, MOST_ARGUMENTS = 32, STACK_BYTES = 1 << 16 };

void call_kernel(void **arguments);

static unsigned groups[3], size[3], group, item, running;
static void *arguments[MOST_ARGUMENTS];
static ucontext_t scheduler, items[MOST_ITEMS];
static char stacks[MOST_ITEMS][STACK_BYTES];

static unsigned coordinate(unsigned index, const unsigned *sizes, unsigned axis) {
  for (unsigned faster = 0; faster < axis; faster++) index /= sizes[faster];
  return index % sizes[axis];
}

unsigned get_local_id(unsigned axis) { return coordinate(item, size, axis); }
unsigned get_group_id(unsigned axis) { return coordinate(group, groups, axis); }
unsigned get_local_size(unsigned axis) { return size[axis]; }
unsigned get_num_groups(unsigned axis) { return groups[axis]; }
void barrier(void) { swapcontext(&items[item], &scheduler); }

static void run_item(void) {
  call_kernel(arguments);
  running--;
}

int main(int count, char **words) {
  for (int axis = 0; axis < 3; axis++) {
    size[axis] = atoi(words[4 + axis]);
    groups[axis] = atoi(words[1 + axis]) / size[axis];
  }
  for (int index = 7; index < count; index++) {
    int file = open(words[index], O_RDWR);
    arguments[index - 7] = mmap(0, lseek(file, 0, SEEK_END), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (arguments[index - 7] == MAP_FAILED) return 1;
  }
  unsigned total = size[0] * size[1] * size[2];
  for (group = 0; group < groups[0] * groups[1] * groups[2]; group++) {
    for (item = 0; item < total; item++) {
      getcontext(&items[item]);
      items[item].uc_stack = (stack_t){.ss_sp = stacks[item], .ss_size = STACK_BYTES};
      items[item].uc_link = &scheduler;
      makecontext(&items[item], run_item, 0);
    }
    // Every item meets the same barriers, so all end in the same round.
    for (running = total; running > 0;)
      for (item = 0; item < total; item++) swapcontext(&scheduler, &items[item]);
  }
}
