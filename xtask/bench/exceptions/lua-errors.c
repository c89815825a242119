/* A script that raises and catches errors, and switches between coroutines. Lua does both with longjmp. */
#include "../drivers/workload.h"
#include "lauxlib.h"
#include "lualib.h"

static const char SCRIPT[] =
    "local function descend(depth, n)\n"
    "  if depth > 0 then return 1 + descend(depth - 1, n) end\n"
    "  if n % 3 == 0 then error({code = n}) elseif n % 3 == 1 then return n .. nil end\n"
    "  return n\n"
    "end\n"
    "local total = 0\n"
    "for n = 1, 20000 do\n"
    "  local ok, result = pcall(descend, n % 7, n)\n"
    "  total = total + (ok and result or type(result) == 'table' and result.code or #result)\n"
    "end\n"
    "report('errors', total)\n"

    "local function squares(count) for n = 1, count do coroutine.yield(n * n) end end\n"
    "local sum = 0\n"
    "for count = 1, 200 do\n"
    "  local next_square = coroutine.wrap(squares)\n"
    "  for _ = 1, count do sum = sum + next_square(count) end\n"
    "end\n"
    "report('coroutines', sum)\n"

    "local refused = 0\n"
    "for n = 1, 2000 do if not load(('return %d +'):format(n)) then refused = refused + 1 end end\n"
    "report('syntax', refused)\n";

static int script_report(lua_State *state) {
    report(luaL_checkstring(state, 1), (uint64_t)luaL_checkinteger(state, 2));
    return 0;
}

int main(void) {
    lua_State *state = luaL_newstate();
    luaL_requiref(state, LUA_GNAME, luaopen_base, 1);
    luaL_requiref(state, LUA_COLIBNAME, luaopen_coroutine, 1);
    luaL_requiref(state, LUA_STRLIBNAME, luaopen_string, 1);
    lua_register(state, "report", script_report);
    require(luaL_dostring(state, SCRIPT) == LUA_OK, "script");
    lua_close(state);
    return 0;
}
