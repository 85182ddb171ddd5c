/* Each of OPERATIONS gives the old value of a place in exchange for its operand. These say what it leaves there. */
#define FENCE(old, x) (old)
#define LOAD(old, x) (old)
#define STORE(old, x) (x)
#define SWAP(old, x) (x)
#define NAND(old, x) ~((old) & (x))
#define COMPARE_AND_SWAP(old, x) (x)

#define CHECK(name, kind, bits, ordering) { \
    typedef uint##bits##_t T; \
    extern void name(T *, T *); \
    const T old = (T)0x91a2b3c4d5e6f788, x = (T)0x1f2e3d4c5b6a79cd; \
    _Alignas(8) T places[3] = {old, old, old}, value = x; \
    testing("an atomic %s of %d bits that is `%s`", #kind, bits, ordering); \
    name(&places[1], &value); \
    if (value != old) fail("it doesn't give the old value"); \
    if (places[0] != old || places[1] != (T)kind(old, x) || places[2] != old) fail("it leaves the wrong value"); \
  }

static void test(void) { OPERATIONS(CHECK) }
