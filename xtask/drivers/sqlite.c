#include <stdio.h>

#include "sqlite3.h"

static const char script[] =
    "create table orders(id integer primary key, customer int, item text, price real);"
    "create table customers(id integer primary key, region text);"
    "with recursive n(i) as (select 1 union all select i + 1 from n where i < 200000)"
    "  insert into orders select i, i * 7919 % 5000, printf('item-%x', i * 48271 % 30011), i % 997 / 8.0 from n;"
    "insert into customers select distinct customer, char(65 + customer % 13) from orders;"
    "create index by_item on orders(item, price);"
    "select region, count(*), sum(price) from orders join customers on customer = customers.id group by 1;"
    "update orders set price = price * 2 where item like '%a_3%';"
    "delete from orders where id % 5 = 0;"
    "select max(running) from (select sum(price) over (partition by customer order by id) running from orders);"
    "select item, count(*), avg(price) from orders group by item order by 3 desc, 1 limit 3;"
    "pragma integrity_check;";

static int print_row(void *unused, int count, char **values, char **names) {
  for (int i = 0; i < count; i++) printf("%s%c", values[i], i + 1 < count ? '|' : '\n');
  return 0;
}

int main(void) {
  sqlite3 *database;
  if (sqlite3_open(":memory:", &database) || sqlite3_exec(database, script, print_row, NULL, NULL)) {
    puts(sqlite3_errmsg(database));
    return 1;
  }
  return sqlite3_close(database);
}
