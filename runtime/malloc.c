// The heap. Free blocks are kept in the order of their addresses, so that neighbours merge. The first that fits is used.
// Provides: malloc free calloc realloc
#include <stdlib.h>
#include <string.h>

#include "runtime.h"

// The linker defines these.
extern char __heap_start[], __heap_end[];

// What comes before each allocation. Every block is a multiple of this in size.
typedef struct Block {
    _Alignas(max_align_t) size_t size;
    struct Block *next_free;
} Block;

static Block *first_free;
static bool is_set_up;

static size_t round_down(size_t size) { return size / sizeof(Block) * sizeof(Block); }
static Block *end_of(Block *block) { return (Block *)((char *)block + block->size); }

static void set_up(void) {
    is_set_up = true;
    size_t skipped = -(uintptr_t)__heap_start % _Alignof(Block), size = (uintptr_t)__heap_end - (uintptr_t)__heap_start;
    if (size < skipped + sizeof(Block)) return;
    first_free = (Block *)(__heap_start + skipped);
    *first_free = (Block){round_down(size - skipped), NULL};
}

PUBLIC void *malloc(size_t size) {
    if (!is_set_up) set_up();
    if (size > SIZE_MAX - 2 * sizeof(Block)) return NULL;
    size = round_down(size + 2 * sizeof(Block) - 1);
    for (Block **link = &first_free, *block; (block = *link); link = &block->next_free) {
        if (block->size < size) continue;
        *link = block->next_free;
        if (block->size > size) {
            Block rest = {block->size - size, block->next_free};
            block->size = size;
            *link = end_of(block);
            **link = rest;
        }
        return block + 1;
    }
    return NULL;
}

static void merge_with_next(Block *block) {
    Block *next = block->next_free;
    if (next && next == end_of(block)) *block = (Block){block->size + next->size, next->next_free};
}

PUBLIC void free(void *memory) {
    if (!memory) return;
    Block *block = (Block *)memory - 1, *previous = NULL, **link = &first_free;
    for (; *link && *link < block; link = &previous->next_free) previous = *link;
    block->next_free = *link;
    *link = block;
    merge_with_next(block);
    if (previous) merge_with_next(previous);
}

PUBLIC void *calloc(size_t count, size_t size) {
    if (size && count > SIZE_MAX / size) return NULL;
    void *memory = malloc(count * size);
    return memory ? memset(memory, 0, count * size) : NULL;
}

PUBLIC void *realloc(void *memory, size_t size) {
    if (!memory) return malloc(size);
    size_t room = ((Block *)memory - 1)->size - sizeof(Block);
    if (size <= room) return memory;
    void *moved = malloc(size);
    if (!moved) return NULL;
    memcpy(moved, memory, room);
    free(memory);
    return moved;
}
