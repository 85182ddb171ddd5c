#include "lauxlib.h"
#include "lualib.h"

static const char script[] =
    "local function ack(m, n)\n"
    "  if m == 0 then return n + 1 elseif n == 0 then return ack(m - 1, 1) end\n"
    "  return ack(m - 1, ack(m, n - 1))\n"
    "end\n"
    "print(ack(3, 8))\n"
    "local sieve, primes = {}, 0\n"
    "for i = 2, 2000000 do\n"
    "  if not sieve[i] then primes = primes + 1; for j = i, 2000000, i do sieve[j] = true end end\n"
    "end\n"
    "print(primes)\n"
    "local words = {}\n"
    "for i = 1, 100000 do words[i] = ('%x'):format(i * 48271 % 65537):upper():reverse() end\n"
    "table.sort(words)\n"
    "print(select(2, table.concat(words, ' '):gsub('%u%d+', string.lower)))\n"
    "local area = 0.0\n"
    "for i = 1, 3000000 do area = area + math.sqrt(1 - (i / 3000000) ^ 2) end\n"
    "print(('%.6f'):format(area * 4 / 3000000))\n"
    "local next_square = coroutine.wrap(function() for i = 1, math.huge do coroutine.yield(i * i) end end)\n"
    "local total = 0\n"
    "for _ = 1, 200000 do total = total ~ next_square() end\n"
    "print(total, pcall(error, 'caught'))\n";

int main(void) {
  lua_State *lua = luaL_newstate();
  luaL_openlibs(lua);
  int failed = luaL_dostring(lua, script);
  if (failed) puts(lua_tostring(lua, -1));
  lua_close(lua);
  return failed;
}
