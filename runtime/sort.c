// Sorting and searching. Heapsort needs no recursion and no memory, and has no slow case.
// Provides: qsort bsearch
#include <stdlib.h>

#include "runtime.h"

typedef int Comparison(const void *, const void *);

static void swap(char *a, char *b, size_t size) {
    for (; size--; a++, b++) {
        char byte = *a;
        *a = *b;
        *b = byte;
    }
}

// Moves an item down until none of its children is greater. The positions are in bytes, so nothing is multiplied.
static void sift_down(char *heap, size_t parent, size_t end, size_t size, Comparison *compare) {
    while (parent < end - size - parent) {
        size_t child = 2 * parent + size;
        if (child + size < end && compare(heap + child, heap + child + size) < 0) child += size;
        if (compare(heap + parent, heap + child) >= 0) return;
        swap(heap + parent, heap + child, size);
        parent = child;
        if (parent >= end - parent) return;
    }
}

PUBLIC void qsort(void *items, size_t count, size_t size, Comparison *compare) {
    size_t end = count * size;
    for (size_t parent = count / 2 * size; parent;) sift_down(items, parent -= size, end, size, compare);
    while (end > size) {
        end -= size;
        swap(items, (char *)items + end, size);
        sift_down(items, 0, end, size, compare);
    }
}

PUBLIC void *bsearch(const void *key, const void *items, size_t count, size_t size, Comparison *compare) {
    while (count) {
        char *middle = (char *)items + count / 2 * size;
        int order = compare(key, middle);
        if (order == 0) return middle;
        if (order > 0) items = middle + size, count--;
        count /= 2;
    }
    return NULL;
}
