// Loops whose addresses, counters and constants the compiler moves, and functions that return before their prologue.
#include <errno.h>
#include <math.h>
#include <setjmp.h>
#include <stddef.h>
#include <stdint.h>

#include "check.h"

#define PLAIN _Pragma("clang loop unroll(disable) vectorize(disable)")

typedef struct {
    int32_t key, rest[6];
} Record;

static int32_t numbers[64];
static Record records[8];
static jmp_buf escape;
static volatile size_t three = 3, eight = 8;
// Four or more times this wraps round to a few bytes.
static volatile size_t huge = SIZE_MAX / 4 + 3;
static volatile double four = 4;

NOINLINE size_t find(const Record *all, size_t limit, int32_t key) {
    size_t i = 0;
    PLAIN do {
        if (all[i].key == key) return 1;
    } while (++i != limit);
    return 0;
}

NOINLINE void leave_at(int32_t value, int32_t last) {
    if (value == last) longjmp(escape, 1);
}

NOINLINE void visit(const int32_t *all, size_t limit, int32_t last) {
    PLAIN for (size_t i = 0; i != limit; i++) leave_at(all[i], last);
}

NOINLINE int32_t column(const int32_t *all, size_t from, size_t to, size_t width) {
    int32_t sum = 0;
    PLAIN for (size_t i = from; i != to; i++) sum += all[(i + 1) * width + 2];
    return sum;
}

NOINLINE int32_t backwards(const int32_t *all, const Record *others, size_t count) {
    int32_t sum = 0;
    PLAIN for (size_t i = 0; i < count; i++) sum = 2 * sum + all[count - i] - others[i].key;
    return sum;
}

NOINLINE int32_t pairs(const int32_t *all, size_t count) {
    int32_t sum = 0;
    _Pragma("clang loop unroll_count(2) vectorize(disable)") for (size_t i = 0; i < count; i++) sum += all[2 * i] * all[2 * i + 1];
    return sum;
}

NOINLINE uint64_t hash(const int32_t *all, size_t count) {
    uint64_t sum = 0;
    PLAIN for (size_t i = 0; i < count; i++) {
        if (__builtin_expect(all[i] == 1, 0)) leave_at(0, (int32_t)three);
        sum = (sum ^ (uint64_t)all[i]) + 0x0123456789abcdef;
    }
    return sum;
}

NOINLINE int32_t depth(const int32_t *at, int32_t bonus) {
    if (*at == 0) return bonus;
    if (*at < 0) return -1;
    return depth(at - 1, bonus + 1) * 2 + *at + bonus;
}

int main(void) {
    for (int i = 0; i < 64; i++) numbers[i] = i;
    for (int i = 0; i < 8; i++) records[i].key = 10 * i;
    CHECK(find(records, huge, 70) == 1 && find(records, three, 70) == 0);
    if (!setjmp(escape)) {
        visit(numbers, huge, 40);
        CHECK(0);
    }
    CHECK(column(numbers, 1, three + 1, eight) == 18 + 26 + 34);
    CHECK(backwards(numbers, records, three) == 4 * 3 + 2 * (2 - 10) + (1 - 20));
    CHECK(pairs(numbers, three) == 0 + 6 + 20 && pairs(numbers, three + 1) == 26 + 42);
    CHECK(hash(numbers, three) == (((0x0123456789abcdefu ^ 1) + 0x0123456789abcdef) ^ 2) + 0x0123456789abcdef);
    CHECK(depth(numbers + three - 1, 5) == (7 * 2 + 1 + 6) * 2 + 2 + 5);
    errno = 0;
    CHECK(sqrt(four) == 2 && *(volatile int *)&errno == 0);
    CHECK(isnan(sqrt(-four)) && *(volatile int *)&errno == EDOM);
    return 0;
}
