/* Each of these stores the number of the case that it reaches. */
void by_switch(int32_t number, int32_t *reached), by_address(int32_t number, int32_t *reached);

static void check(void (*jump)(int32_t, int32_t *), int32_t number) {
  int32_t reached = -1, wanted = number >= 0 && number < CASES ? number : -1;
  jump(number, &reached);
  if (reached != wanted) fail("it reaches case %d, not %d", (int)reached, (int)wanted);
}

static void test(void) {
  testing("a `switch`, whose table is made from `table_entry`, `table_type` and `table_base`");
  for (int32_t number = -1; number <= CASES; number++) check(by_switch, number);
  testing("a jump to the address of a block");
  for (int32_t number = 0; number < CASES; number++) check(by_address, number);
}
