// Vectors of 256 bits across calls, loops and inline assembly, and paths for AVX-512 that are chosen at run time.
#include <immintrin.h>
#include <stdarg.h>

#include "check.h"

#define AVX2 __attribute__((target("avx2,fma"), noinline))
#define AVX512 __attribute__((target("avx512f,avx512bw,avx512vl,avx512vnni,avx512ifma"), noinline))

typedef int V8 __attribute__((vector_size(32)));

static volatile int one = 1;
static unsigned char bytes[3][64];

AVX2 V8 tenth(V8 a, V8 b, V8 c, V8 d, V8 e, V8 f, V8 g, V8 h, long word, V8 i, V8 j) { return a + h * i - j + (int)word; }

AVX2 __attribute__((ms_abi)) int foreign(int x) {
  __asm__ volatile("vzeroupper");
  return x + 1;
}

AVX2 int unnamed(int count, ...) {
  va_list list;
  va_start(list, count);
  V8 v = va_arg(list, V8);
  double d = va_arg(list, double);
  va_end(list);
  return v[7] + d;
}

AVX2 static void calls(void) {
  V8 v = (V8){1, 2, 3, 4, 5, 6, 7, 8} * one;
  V8 r = tenth(v, v, v, v, v, v, v, v + 1, 100, v + 2, v + 3);
  CHECK(r[0] == 103 && r[7] == 187);
  // Microsoft's convention keeps only the low blocks of the registers that it saves.
  int sum = foreign(one);
  CHECK((r + sum)[7] == 189);
  CHECK(unnamed(2, v, 2.0) == 10);

  __asm__("vpaddd %1, %0, %0" : "+x"(v) : "x"(r));
  CHECK(v[7] == 195);
}

AVX2 static int tree(const int *p) {
  V8 v = (V8)_mm256_loadu_si256((const __m256i *)p);
  v += __builtin_shufflevector(v, v, 4, 5, 6, 7, -1, -1, -1, -1);
  v += __builtin_shufflevector(v, v, 2, 3, -1, -1, -1, -1, -1, -1);
  v += __builtin_shufflevector(v, v, 1, -1, -1, -1, -1, -1, -1, -1);
  return v[0];
}

AVX512 static void longest(void) {
  __m512i a = _mm512_loadu_si512(bytes[0]), b = _mm512_loadu_si512(bytes[1]), c = _mm512_loadu_si512(bytes[2]);
  unsigned char picked[64], chosen[64];
  int dots[16], before[16];
  unsigned long long low[8], high[8], x[8], y[8], z[8];
  _mm512_storeu_si512(picked, _mm512_shuffle_epi8(a, b));
  _mm512_storeu_si512(chosen, _mm512_ternarylogic_epi32(a, b, c, 0xca));
  _mm512_storeu_si512(dots, _mm512_dpbusd_epi32(a, b, c));
  _mm512_storeu_si512(low, _mm512_madd52lo_epu64(a, b, c));
  _mm512_storeu_si512(high, _mm512_madd52hi_epu64(a, b, c));
  _mm512_storeu_si512(before, a), _mm512_storeu_si512(x, a), _mm512_storeu_si512(y, b), _mm512_storeu_si512(z, c);

  for (int i = 0; i < 64; i++) {
    CHECK(picked[i] == (bytes[1][i] & 0x80 ? 0 : bytes[0][i / 16 * 16 + bytes[1][i] % 16]));
    CHECK(chosen[i] == ((bytes[0][i] & bytes[1][i]) | (~bytes[0][i] & bytes[2][i])));
    dots[i / 4] = (unsigned)dots[i / 4] - bytes[1][i] * (signed char)bytes[2][i];
  }
  for (int i = 0; i < 16; i++) CHECK(dots[i] == before[i]);
  for (int i = 0; i < 8; i++) {
    unsigned long long mask = (1ull << 52) - 1;
    unsigned __int128 product = (unsigned __int128)(y[i] & mask) * (z[i] & mask);
    CHECK(low[i] == x[i] + (unsigned long long)(product & mask) && high[i] == x[i] + (unsigned long long)(product >> 52));
  }
}

int main(void) {
  for (unsigned i = 0; i < sizeof bytes; i++) bytes[i / 64][i % 64] = (i * i * 2654435761u >> 13) * one;
  int numbers[] = {one, 2, 4, 8, 16, 32, 64, 128};
  calls();
  CHECK(tree(numbers) == 255);
  // Its code needs only AVX2, so it runs on any host that has that.
  longest();
  return 0;
}
