/* The files that a spec reads: itself and its modules. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "spec/interpreter.h"
#include "system/formats.h"

const char *beside_spec(const Interpreter *interpreter, const char *path) {
    const int folder = *path == '/' ? 0 : (int)(base_name(interpreter->path) - interpreter->path);
    return format(interpreter->context, "%.*s%s", folder, interpreter->path, path);
}

const char *noted_file(const Interpreter *interpreter, const char *path) {
    EACH (file, interpreter->program->files)
        if (same_text(*file, path)) return *file;
    return NULL;
}

void note_file(const Interpreter *interpreter, const char *path) {
    if (!noted_file(interpreter, path))
        PUSH(interpreter->context, interpreter->program->files, path);
}

/* Lua names the byte that it stopped at, but not its column. That byte ends the shortest part of
 * the text that fails in the same way. */
static const char *find_failing_byte(lua_State *lua, Span text, const char *name,
                                     const char *message) {
    size_t passing = 0, failing = text.size;
    while (passing + 1 < failing) {
        const size_t middle = passing + (failing - passing) / 2;
        const int status = luaL_loadbufferx(lua, text.data, middle, name, "t");
        if (status == LUA_ERRMEM) lua_error(lua);
        if (status != LUA_OK && same_text(lua_tostring(lua, -1), message))
            failing = middle;
        else
            passing = middle;
        lua_pop(lua, 1);
    }
    return (const char *)text.data + passing;
}

/* The line with that number, up to any comment. */
static const char *code_on_line(Context *context, const char *text, long number) {
    const char *line = find_line(text, number);
    char *code = format(context, "%.*s", (int)strcspn(line, "\r\n"), line);
    char *comment = strstr(code, "--");
    if (comment) *comment = 0;
    return code;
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
        if (!isdigit((unsigned char)colon[1]) || !starts_with(after, ": ")) continue;
        const Location location = {path, (int)line};
        if (strstr(after, " near '<\\")) {
            const char *byte = find_failing_byte(lua, (Span){text, length}, name, message);
            if ((unsigned char)*byte > 0x7F)
                fail(context, location, "%s", describe_stray_character(context, byte));
        }
        /* A curly quote that was meant to close a string is inside it. */
        fail(context, location, "%s%s", printable(context, after + 2),
             lookalike_hint(context, "the line", code_on_line(context, text, line)));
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
    text = without_byte_order_mark(text);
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
    size_t length = 0;
    const char *name = luaL_checklstring(lua, 1, &length);
    luaL_argcheck(lua, strlen(name) == length, 1, "it holds a zero byte");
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

void open_require(lua_State *lua) {
    lua_newtable(lua);
    lua_pushcclosure(lua, require_module, 1);
    lua_setglobal(lua, "require");
}
