/* The part of Lua's libraries that can neither reach outside nor vary from run to run. What is
 * easier to say in Lua is in library.lua. */
#include <lualib.h>
#include <stdio.h>

#include "spec/interpreter.h"

static int tensor_number(lua_State *lua) {
    const Node *node = tensor_at(lua, 1);
    lua_pushinteger(lua, node ? node->id : -1);
    return 1;
}

static int print_to_stderr(lua_State *lua) {
    for (int i = 1, count = lua_gettop(lua); i <= count; i++) {
        size_t length = 0;
        const char *text = luaL_tolstring(lua, i, &length);
        if (i > 1) fputc('\t', stderr);
        fwrite(text, 1, length, stderr);
        lua_pop(lua, 1);
    }
    fputc('\n', stderr);
    return 0;
}

/* Where `table.sort` keeps things on the stack. */
enum { SORTED_LIST = 1, COMPARISON, FIRST_HALF };

/* Whether the value on top of the stack goes before the one under it. */
static bool top_goes_first(lua_State *lua) {
    if (lua_isnil(lua, COMPARISON)) return lua_compare(lua, -1, -2, LUA_OPLT);
    lua_pushvalue(lua, COMPARISON);
    lua_pushvalue(lua, -2);
    lua_pushvalue(lua, -4);
    lua_call(lua, 2, 1);
    const bool first = lua_toboolean(lua, -1);
    lua_pop(lua, 1);
    return first;
}

static void merge_sort(lua_State *lua, lua_Integer start, lua_Integer count) {
    if (count < 2) return;
    const lua_Integer half = count / 2;
    merge_sort(lua, start, half);
    merge_sort(lua, start + half, count - half);
    for (lua_Integer i = 1; i <= half; i++) {
        lua_geti(lua, SORTED_LIST, start + i);
        lua_rawseti(lua, FIRST_HALF, i);
    }
    for (lua_Integer left = 0, right = half, done = 0; left < half; done++) {
        lua_rawgeti(lua, FIRST_HALF, left + 1);
        if (right < count) lua_geti(lua, SORTED_LIST, start + right + 1);
        if (right < count && top_goes_first(lua)) {
            right++;
        } else {
            lua_settop(lua, FIRST_HALF + 1);
            left++;
        }
        lua_seti(lua, SORTED_LIST, start + done + 1);
        lua_settop(lua, FIRST_HALF);
    }
}

/* Lua's own draws pivots from the clock in a long list, and so orders ties otherwise each run. */
static int stable_sort(lua_State *lua) {
    luaL_checktype(lua, SORTED_LIST, LUA_TTABLE);
    if (!lua_isnoneornil(lua, COMPARISON)) luaL_checktype(lua, COMPARISON, LUA_TFUNCTION);
    lua_settop(lua, COMPARISON);
    lua_newtable(lua);
    merge_sort(lua, 0, luaL_len(lua, SORTED_LIST));
    return 0;
}

void open_safe_libraries(lua_State *lua) {
    static const luaL_Reg libraries[] = {{LUA_GNAME, luaopen_base},
                                         {LUA_STRLIBNAME, luaopen_string},
                                         {LUA_TABLIBNAME, luaopen_table},
                                         {LUA_MATHLIBNAME, luaopen_math},
                                         {LUA_UTF8LIBNAME, luaopen_utf8}};
    for (int i = 0; i < COUNT_OF(libraries); i++) {
        luaL_requiref(lua, libraries[i].name, libraries[i].func, true);
        lua_pop(lua, 1);
    }
    lua_register(lua, "print", print_to_stderr);
    lua_getglobal(lua, LUA_TABLIBNAME);
    lua_pushcfunction(lua, stable_sort);
    lua_setfield(lua, -2, "sort");
    lua_pop(lua, 1);

    static const unsigned char source[] = {
#include <library.lua.inc>
    };
    if (luaL_loadbufferx(lua, (const char *)source, sizeof source - 1, "=" LIBRARY_CHUNK, "t") !=
        LUA_OK)
        lua_error(lua);
    lua_pushcfunction(lua, tensor_number);
    lua_call(lua, 1, 0);
}
