// Structures of floats and vectors that meet the end of their registers, in calls to and from gcc's code.
#include "check.h"

#ifdef __powerpc64__
typedef float Small;
#else
typedef _Float16 Small;
#endif
typedef struct { Small at[3]; } Three;
typedef struct { float at[7]; } Seven;
typedef struct { long double at[2]; } Long;
typedef int Vector __attribute__((vector_size(16)));
typedef struct { Vector at[4]; } Vectors;

#define PARAMETERS \
  (Seven a, Three b, Three c, Three d, long double e, int f, Long g, Vector h, Vectors i, Vectors j, Vectors k, Three l)
#define ARGUMENTS \
  ((Seven){{1, 2, 3, 4, 5, 6, 7}}, (Three){{8, 9, 10}}, (Three){{11, 12, 13}}, (Three){{14, 15, 16}}, 17, 18, \
   (Long){{19, 20}}, (Vector){21, 22}, (Vectors){{{23}}}, (Vectors){{{0}, {24}}}, \
   (Vectors){{{25}, {0}, {0}, {0, 26}}}, (Three){{27, 28, 29}})
#define ARRIVED \
  (a.at[6] == 7 && b.at[2] == 10 && c.at[2] == 13 && d.at[0] == 14 && d.at[1] == 15 && d.at[2] == 16 && e == 17 && \
   f == 18 && g.at[0] == 19 && g.at[1] == 20 && h[1] == 22 && i.at[0][0] == 23 && j.at[1][0] == 24 && \
   k.at[0][0] == 25 && k.at[3][1] == 26 && l.at[1] == 28 && l.at[2] == 29)

Vector ours PARAMETERS, theirs PARAMETERS;
int call_ours(void);

#ifdef BY_GCC
Vector theirs PARAMETERS { return (Vector){0, 0, ARRIVED}; }
int call_ours(void) { return ours ARGUMENTS[2]; }
#else
Vector ours PARAMETERS { return (Vector){0, 0, ARRIVED}; }
int main(void) {
  CHECK(theirs ARGUMENTS[2]);
  CHECK(call_ours());
  return 0;
}
#endif
