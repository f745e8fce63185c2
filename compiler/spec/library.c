/* The part of Lua's libraries that can neither reach outside nor vary from run to run. */
#include <ctype.h>
#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "spec/interpreter.h"
#include "system/formats.h"

/* Lua seeds its string hash afresh each run, so keys are visited in an order of our own. */
static const char prelude[] =
    "local raw_next, sort, type, tensor_number = next, table.sort, type, ...\n"
    "local kinds = { number = 1, string = 2, boolean = 3, userdata = 4 }\n"
    "local function before(a, b)\n"
    "  local left, right = kinds[type(a)] or 5, kinds[type(b)] or 5\n"
    "  if left ~= right then return left < right end\n"
    "  if left == 3 then return b and not a end\n"
    "  if left == 4 then return tensor_number(a) < tensor_number(b) end\n"
    "  return left < 3 and a < b\n"
    "end\n"
    "local function sorted_keys(t)\n"
    "  local keys = {}\n"
    "  for key in raw_next, t do keys[#keys + 1] = key end\n"
    "  sort(keys, before)\n"
    "  return keys\n"
    "end\n"
    "local walks = setmetatable({}, { __mode = 'k' })\n"
    "function next(t, key)\n"
    "  if type(t) ~= 'table' then error('a table is needed, not ' .. type(t), 2) end\n"
    "  local following = walks[t]\n"
    "  if key == nil or not following or following[key] == nil then\n"
    "    local keys = sorted_keys(t)\n"
    /* A cleared key keeps its link, for the walk that this one may be nested in. */
    "    following = following or {}\n"
    "    following[walks] = keys[1]\n"
    "    for i = 1, #keys do following[keys[i]] = keys[i + 1] == nil and walks or keys[i + 1] end\n"
    "    walks[t] = following\n"
    "  end\n"
    "  if key == nil then key = walks end\n"
    "  repeat key = following[key] until key == nil or key == walks or rawget(t, key) ~= nil\n"
    "  if key == nil or key == walks then return nil end\n"
    "  return key, rawget(t, key)\n"
    "end\n"
    "local raw_pairs, sorted_next = pairs, next\n"
    "function pairs(t)\n"
    "  local step, state, first = raw_pairs(t)\n"
    "  return step == raw_next and sorted_next or step, state, first\n"
    "end\n"
    "local raw_load, raw_setmetatable, seed = load, setmetatable, math.randomseed\n"
    "function load(chunk, name, _, ...) return raw_load(chunk, name, 't', ...) end\n"
    "function setmetatable(t, meta)\n" /* A finalizer would run outside the instruction count. */
    "  if type(meta) == 'table' and rawget(meta, '__gc') ~= nil then\n"
    "    error('__gc is not available in a spec', 2)\n"
    "  end\n"
    "  return raw_setmetatable(t, meta)\n"
    "end\n"
    /* So would a message handler that the count itself set off, so it runs after the call. */
    "local pcall = pcall\n"
    "local function handled(handler, succeeded, ...)\n"
    "  if succeeded then return true, ... end\n"
    "  return false, (handler((...)))\n"
    "end\n"
    "function xpcall(f, handler, ...) return handled(handler, pcall(f, ...)) end\n"
    "function math.randomseed(first, second) return seed(first or 0, second) end\n"
    "seed(0)\n"
    "dofile, loadfile, collectgarbage, warn, string.dump = nil\n";

static int tensor_number(lua_State *lua) {
    const Node *node = tensor_at(lua, 1);
    lua_pushinteger(lua, node ? node->id : -1);
    return 1;
}

static int print_to_stderr(lua_State *lua) {
    for (int i = 1, count = lua_gettop(lua); i <= count; i++) {
        fprintf(stderr, "%s%s", i > 1 ? "\t" : "", luaL_tolstring(lua, i, NULL));
        lua_pop(lua, 1);
    }
    fputc('\n', stderr);
    return 0;
}

void load_text(lua_State *lua, const char *path, const char *text, size_t length) {
    Context *context = interpreter_of(lua)->context;
    const char *name = format(context, "@%s", path);
    const int status = luaL_loadbufferx(lua, text, length, name, "t");
    if (status == LUA_OK) return;
    if (status == LUA_ERRMEM) lua_error(lua);

    const char *message = lua_tostring(lua, -1),
               *format_name = describe_format((Span){text, length});
    if (format_name)
        fail(context, (Location){path, 0}, "the file is not Lua: it is %s", format_name);
    for (const char *colon = strchr(message, ':'); colon; colon = strchr(colon + 1, ':')) {
        char *after = NULL;
        const long line = strtol(colon + 1, &after, 10);
        if (isdigit((unsigned char)colon[1]) && starts_with(after, ": "))
            fail(context, (Location){path, (int)line}, "%s", printable(context, after + 2));
    }
    fail(context, (Location){path, 0}, "%s", message);
}

void load_chunk(lua_State *lua, const char *path, Location asked_at) {
    const Interpreter *interpreter = interpreter_of(lua);
    Context *context = interpreter->context;
    const Text file = load_file(context, asked_at, path);
    note_file(interpreter, path);
    const char *text = file.bytes, *end = text + file.length;
    if (is_utf16((Span){text, file.length}))
        fail(context, (Location){path, 0}, "the file is UTF-16; save it as UTF-8");
    if (starts_with(text, "\xEF\xBB\xBF")) text += 3;
    if (*text == '#') text += strcspn(text, "\r\n");
    load_text(lua, path, text, (size_t)(end - text));
}

static const char *find_module(lua_State *lua, const char *name) {
    const Interpreter *interpreter = interpreter_of(lua);
    Context *context = interpreter->context;
    /* Dots are folders, as in Lua, so no name climbs out of the folder that it is looked up in. */
    char *relative = format(context, "%s", name + strspn(name, "./"));
    for (char *dot = relative; (dot = strchr(dot, '.'));) *dot = '/';
    Strings paths = {0};
    PUSH(context, paths, beside_spec(interpreter, format(context, "%s.lua", relative)));
    EACH (folder, interpreter->options->include_folders)
        PUSH(context, paths, format(context, "%s/%s.lua", *folder, relative));
    EACH (path, paths)
        if (access(*path, F_OK) == 0) return *path;
    fail(context, current_location(lua), "require: there is no module '%s'; tried %s",
         printable(context, name), printable(context, join(context, paths, ", ")));
}

/* Its upvalue maps names to modules, and to itself while one is loading. */
static int require_module(lua_State *lua) {
    const char *name = luaL_checkstring(lua, 1);
    const int loaded = lua_upvalueindex(1);
    if (lua_getfield(lua, loaded, name) != LUA_TNIL) {
        if (lua_rawequal(lua, -1, loaded))
            return luaL_error(lua, "module '%s' requires itself, or failed before", name);
        return 1;
    }
    load_chunk(lua, find_module(lua, name), current_location(lua));
    lua_pushvalue(lua, loaded);
    lua_setfield(lua, loaded, name);
    lua_pushvalue(lua, 1);
    lua_call(lua, 1, 1);
    if (lua_isnil(lua, -1)) lua_pushboolean(lua, true);
    lua_pushvalue(lua, -1);
    lua_setfield(lua, loaded, name);
    return 1;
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
    lua_newtable(lua);
    lua_pushcclosure(lua, require_module, 1);
    lua_setglobal(lua, "require");
    if (luaL_loadbufferx(lua, prelude, sizeof prelude - 1, "=sandbox", "t") != LUA_OK)
        lua_error(lua);
    lua_pushcfunction(lua, tensor_number);
    lua_call(lua, 1, 0);
}
