// Constants that have no storage, and names for bit-fields.

struct Limits {
  static constexpr float half = 0.5f;
  static constexpr double negative = -1.25;
  static constexpr long double extended = 3.5L;
  static constexpr __int128 wide = -(__int128(1) << 100);
  int used;
};

static constexpr float at_file_scope = 2.5f;

struct Bits {
  int whole;
  unsigned low : 3;
  int negative : 7;
  unsigned long wide : 40;
  bool flag : 1;
};

[[gnu::noinline]] void stop(long value) { asm volatile("" : : "r"(value) : "memory"); }

[[gnu::noinline]] long copied(Bits &bits) {
  auto [whole, low, negative, wide, flag] = bits;
  stop(whole); // @copied
  return low + negative + wide + flag;
}

[[gnu::noinline]] void referred_to(Bits &bits) {
  auto &[whole, low, negative, wide, flag] = bits;
  negative = -60;
  stop(whole); // @referred
}

int main() {
  Limits limits{1};
  Bits bits{limits.used, 5, -9, 1ul << 35, true};
  stop(copied(bits) * at_file_scope);
  referred_to(bits);
}
