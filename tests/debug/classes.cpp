namespace zoo {
struct Animal {
  int legs = 4;
  virtual int noise() const { return 1; }
};

template <typename T> struct Cat : Animal {
  static const int lives = 9;
  T age;
  int noise() const override {
    return legs + age; // @noise
  }
};
} // namespace zoo

int main() {
  zoo::Cat<short> cat;
  cat.age = 3;
  const zoo::Animal &animal = cat;
  return animal.noise() - 7;
}
