#include "check.h"

#include <ctype.h>
#include <errno.h>

#define SAME(name, ...)                                                         \
    ({                                                                          \
        extern OURS(name)                                                       \
        CHECK(ours_##name(__VA_ARGS__) == (name)(__VA_ARGS__), "%s, %s", a, b); \
    })
#define SIGN(x) (((x) > 0) - ((x) < 0))
#define SAME_SIGN(name, ...)                                                              \
    ({                                                                                    \
        extern OURS(name)                                                                 \
        CHECK(SIGN(ours_##name(__VA_ARGS__)) == SIGN(name(__VA_ARGS__)), "%s, %s", a, b); \
    })

// The arguments may refer to `to`, which is a copy of `a` for each of the two routines.
#define SAME_EFFECT(name, ...)                                                                          \
    do {                                                                                                \
        extern OURS(name)                                                                               \
        char ours[sizeof a], theirs[sizeof a], *to;                                                     \
        to = memcpy(ours, a, sizeof a);                                                                 \
        char *our_result = ours_##name(__VA_ARGS__);                                                    \
        to = memcpy(theirs, a, sizeof a);                                                               \
        char *their_result = name(__VA_ARGS__);                                                         \
        CHECK(!memcmp(ours, theirs, sizeof a), "%s, %s", a, b);                                         \
        CHECK(our_result ? our_result - ours == their_result - theirs : !their_result, "%s, %s", a, b); \
    } while (0)

static void fill(char *text, const char *letters, int most) {
    for (int n = below(most); n--;) *text++ = letters[below(strlen(letters))];
    *text = 0;
}

static void strings(void) {
    _Alignas(8) char a[64] = {0}, b[64] = {0};
    fill(a, "ab\xff", 24), fill(b, "ab\xff", below(2) ? 4 : 24);
    size_t n = below(24), i = below(9), j = below(9);
    int c = "ab\xff"[below(4)];
    SAME(strlen, a), SAME(strnlen, a, n), SAME(strchr, a, c), SAME(strrchr, a, c), SAME(memchr, a, c, n);
    SAME(strstr, a, b), SAME(strspn, a, b), SAME(strcspn, a, b), SAME(strpbrk, a, b);
    SAME_SIGN(strcmp, a, b), SAME_SIGN(strncmp, a, b, n), SAME_SIGN(memcmp, a, b, n);
    SAME_EFFECT(memcpy, to + i, b + j, n);
    SAME_EFFECT(memmove, to + i, to + j, n);
    SAME_EFFECT(memset, to + i, c, n);
    SAME_EFFECT(strcpy, to, b);
    SAME_EFFECT(stpcpy, to, b);
    SAME_EFFECT(strncpy, to, b, n);
    SAME_EFFECT(strcat, to, b);
    SAME_EFFECT(strncat, to, b, n);
    SAME_EFFECT(strtok, to, b);

    extern OURS(strtok)
    char copy[sizeof a];
    char *ours = ours_strtok(strcpy(copy, a), "a"), *theirs = strtok(a, "a");
    for (; ours && theirs; ours = ours_strtok(NULL, "a"), theirs = strtok(NULL, "a"))
        CHECK(!strcmp(ours, theirs), "%s", a);
    CHECK(!ours && !theirs, "%s", a);
}

static void characters(int c) {
#define CLASS(name)                                  \
    ({                                               \
        extern int ours_##name(int);                 \
        CHECK(!ours_##name(c) == !name(c), "%d", c); \
    })
    CLASS(isalnum), CLASS(isalpha), CLASS(isblank), CLASS(iscntrl), CLASS(isdigit), CLASS(isgraph);
    CLASS(islower), CLASS(isprint), CLASS(ispunct), CLASS(isspace), CLASS(isupper), CLASS(isxdigit);
    extern int ours_tolower(int), ours_toupper(int);
    CHECK(ours_tolower(c) == tolower(c) && ours_toupper(c) == toupper(c), "%d", c);
}

static void numbers(void) {
    extern int ours_errno;
    char text[80], *our_end, *their_end;
    const char *signs[] = {"", "-", " +"}, *formats[] = {"%s%lu", "%s%#lx", "%s%#lo", "%s%lu0"};
    if (below(2)) fill(text, " -+00019xXfz", 30);
    else sprintf(text, formats[below(COUNT(formats))], signs[below(COUNT(signs))], (long)random_bits(64));
    int base = (int[]){0, 0, 3, 8, 10, 16, 36}[below(7)];
#define READS(name)                                                                                       \
    ({                                                                                                    \
        extern OURS(name)                                                                                 \
        errno = ours_errno = 0;                                                                           \
        CHECK(ours_##name(text, &our_end, base) == name(text, &their_end, base), "%s in %d", text, base); \
        CHECK(our_end == their_end && ours_errno == errno, "%s in %d", text, base);                       \
    })
    READS(strtol), READS(strtoul), READS(strtoll), READS(strtoull);
}

enum { ITEM = 3 };

static int compare_items(const void *a, const void *b) { return memcmp(a, b, ITEM); }

static void sorting(void) {
    extern OURS(qsort)
    extern OURS(bsearch)
    char ours[40 * ITEM], theirs[40 * ITEM], key[ITEM] = {below(3), below(3), below(3)};
    size_t count = below(40);
    for (size_t i = 0; i < sizeof ours; i++) ours[i] = theirs[i] = below(3);
    ours_qsort(ours, count, ITEM, compare_items);
    qsort(theirs, count, ITEM, compare_items);
    CHECK(!memcmp(ours, theirs, sizeof ours), "%zu items", count);
    char *found = ours_bsearch(key, ours, count, ITEM, compare_items);
    CHECK(found ? !compare_items(found, key) : !bsearch(key, theirs, count, ITEM, compare_items), "%zu items", count);
}

// A heap that starts at an odd address.
enum { HEAP = 8192 };
__asm__(".bss; .balign 16; .zero 1; .globl ours___heap_start, ours___heap_end\n"
        "ours___heap_start: .zero 8192; ours___heap_end: .text");
extern char ours___heap_start[];
OURS(malloc)
OURS(calloc)
OURS(realloc)
OURS(free)

static void heap(void) {
    struct {
        char *bytes;
        size_t size;
    } held[32] = {0};
    for (int step = 0; step < 100000; step++) {
        size_t slot = below(COUNT(held)), size = below(below(4) ? 100 : 2000), kept = held[slot].size;
        char *old = held[slot].bytes, *bytes;
        for (size_t i = 0; i < kept; i++) CHECK(old[i] == (char)(slot + i), "step %d", step);
        if (below(2)) {
            if (!(bytes = ours_realloc(old, size))) continue;
            for (size_t i = 0; i < kept && i < size; i++) CHECK(bytes[i] == (char)(slot + i), "step %d", step);
        } else {
            ours_free(old);
            if (!(bytes = ours_calloc(size, 1))) size = 0;
            for (size_t i = 0; i < size; i++) CHECK(bytes[i] == 0, "step %d", step);
        }
        size_t offset = bytes - ours___heap_start;
        CHECK(!bytes || ((uintptr_t)bytes % 16 == 0 && offset < HEAP && offset + size <= HEAP), "step %d", step);
        for (size_t i = 0; i < size; i++) bytes[i] = slot + i;
        held[slot].bytes = bytes, held[slot].size = size;
    }
    for (size_t slot = 0; slot < COUNT(held); slot++) ours_free(held[slot].bytes);
    CHECK(!ours_malloc(HEAP) && !ours_malloc(-1) && !ours_calloc(SIZE_MAX / 2 + 2, 2), "too much");
    CHECK(ours_malloc(HEAP - 64), "the blocks have merged");
}

static int masked, critical_sections;
unsigned ours___disable_interrupts(void) { return critical_sections++, masked++; }
void ours___restore_interrupts(unsigned state) { masked = state; }

static void atomics(void) {
    uint16_t ours___atomic_fetch_nand_2(uint16_t *, uint16_t, int), cell = 0x0ff0, expected = 1;
    bool ours___atomic_compare_exchange_2(uint16_t *, uint16_t *, uint16_t, int, int);
    CHECK(ours___atomic_fetch_nand_2(&cell, 0x00ff, 5) == 0x0ff0 && cell == 0xff0f, "%x", cell);
    CHECK(!ours___atomic_compare_exchange_2(&cell, &expected, 7, 5, 5) && expected == 0xff0f, "%x", expected);
    CHECK(ours___atomic_compare_exchange_2(&cell, &expected, 7, 5, 5) && cell == 7, "%x", cell);

    bool ours___atomic_compare_exchange(size_t, void *, void *, void *, int, int);
    void ours___atomic_exchange(size_t, void *, void *, void *, int);
    char text[] = "one", other[] = "two";
    ours___atomic_exchange(3, text, other, other, 5);
    CHECK(!strcmp(text, "two") && !strcmp(other, "one"), "%s", text);
    CHECK(!ours___atomic_compare_exchange(3, text, other, "six", 5, 5) && !strcmp(other, "two"), "%s", other);
    CHECK(ours___atomic_compare_exchange(3, text, other, "six", 5, 5) && !strcmp(text, "six"), "%s", text);
    CHECK(critical_sections == 6 && masked == 0, "%d", critical_sections);
}

static void run(void) {
    for (int i = 0; i < 30000; i++) strings(), numbers(), sorting();
    for (int c = EOF; c < 256; c++) characters(c);
    heap();
    atomics();
}
