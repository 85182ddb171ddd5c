int other(int);

int choose(int x, int *p) {
  int y = p[1] * 3;
  switch (x) { // @switch
  case 101: return other(y);
  case 2002: return other(y + 1) + 2;
  case 30003: return 7;
  case 400004: return 9 + y;
  }
  return 0;
}
