#include "emit/template.h"

#include <lauxlib.h>
#include <lualib.h>
#include <string.h>

#include "base/names.h"
#include "base/text.h"

typedef struct {
    const char *path, *start, *end;
    int line; /* of the `@@` */
} Section;

struct Templates {
    Context *context;
    lua_State *lua;
    Names sections;
};

#define STRICT "nncc.record"

/* Takes `compile`, which turns a section's name into a function, and the metatable of records.
 * Returns `render`. */
static const char prelude[] =
    "local compile, strict = ...\n"
    "local compiled, output = {}, nil\n"
    "function strict.__index(_, name)\n"
    "  return _G[name] or error(('the record has no field %q'):format(name), 2)\n"
    "end\n"
    "function strict.__newindex(_, name)\n"
    "  error(('a section may not set %q; make it local'):format(name), 2)\n"
    "end\n"
    "local function put(...)\n"
    "  for i = 1, select('#', ...) do\n"
    "    local part = select(i, ...)\n"
    "    if not part then error('a hole has no value', 2) end\n"
    "    output[#output + 1] = part\n"
    "  end\n"
    "end\n"
    "function each(list)\n"
    "  local position = 0\n"
    "  return function() position = position + 1 return list[position] end\n"
    "end\n"
    "function lines(list) for line in each(list) do put(line, '\\n') end end\n"
    "function include(name, record)\n"
    "  compiled[name] = compiled[name] or compile(name)\n"
    "  compiled[name](setmetatable(record, strict), put)\n"
    "end\n"
    "return function(name, record)\n"
    "  output = {}\n"
    "  include(name, record)\n"
    "  return table.concat(output)\n"
    "end\n";

/* Just past the parenthesis that closes the hole whose Lua starts at `at`, or null. */
static const char *end_of_hole(const char *at, const char *end) {
    char quote = 0;
    for (int depth = 1; at < end; at++) {
        if (quote) {
            if (*at == quote) quote = 0;
            at += *at == '\\';
        } else if (*at == '"' || *at == '\'') {
            quote = *at;
        } else if ((depth += (*at == '(') - (*at == ')')) == 0) {
            return at + 1;
        }
    }
    return NULL;
}

static void translate_line(luaL_Buffer *code, const char *at, const char *end) {
    const char *first = at + strspn(at, " ");
    if (*first == '@') {
        luaL_addlstring(code, first + 1, (size_t)(end - first - 1));
        return;
    }
    luaL_addstring(code, "put(\"");
    while (at < end) {
        const char *after = starts_with(at, "$(") ? end_of_hole(at + 2, end) : NULL;
        if (after) {
            luaL_addstring(code, "\", ");
            luaL_addlstring(code, at + 1, (size_t)(after - at - 1));
            luaL_addstring(code, ", \"");
            at = after;
        } else {
            if (*at == '"' || *at == '\\') luaL_addchar(code, '\\');
            luaL_addchar(code, *at++);
        }
    }
    luaL_addstring(code, "\\n\");");
}

static int compile_section(lua_State *lua) {
    const Templates *templates = lua_touserdata(lua, lua_upvalueindex(1));
    const char *name = luaL_checkstring(lua, 1);
    const Section *section = find_name(&templates->sections, name);
    if (!section) return luaL_error(lua, "there is no template section '%s'", name);
    const char *chunk_name = lua_pushfstring(lua, "@%s", section->path);
    luaL_Buffer code;
    luaL_buffinit(lua, &code);
    luaL_addstring(&code, "local _ENV, put = ...;");
    for (int line = 0; line < section->line; line++) luaL_addchar(&code, '\n');
    for (const char *at = section->start, *end = NULL; at < section->end; at = end + 1) {
        end = at + strcspn(at, "\n");
        translate_line(&code, at, end);
        luaL_addchar(&code, '\n');
    }
    luaL_pushresult(&code);
    size_t length = 0;
    const char *text = lua_tolstring(lua, -1, &length);
    return luaL_loadbufferx(lua, text, length, chunk_name, "t") == LUA_OK ? 1 : lua_error(lua);
}

static void push_record(lua_State *lua, const Record *record) {
    luaL_checkstack(lua, 4, NULL);
    lua_createtable(lua, 0, record->entries.count);
    EACH (entry, record->entries) {
        switch (entry->kind) {
        case ENTRY_INTEGER: lua_pushinteger(lua, entry->integer); break;
        case ENTRY_FLAG: lua_pushboolean(lua, entry->integer != 0); break;
        case ENTRY_TEXT: lua_pushstring(lua, entry->text); break;
        case ENTRY_RECORD: push_record(lua, entry->record); break;
        case ENTRY_STRINGS:
            lua_newtable(lua);
            for (int i = 0; i < entry->strings.count; i++) {
                lua_pushstring(lua, entry->strings.items[i]);
                lua_rawseti(lua, -2, i + 1);
            }
            break;
        case ENTRY_RECORDS:
            lua_newtable(lua);
            for (int i = 0; i < entry->records.count; i++) {
                push_record(lua, entry->records.items[i]);
                lua_rawseti(lua, -2, i + 1);
            }
            break;
        }
        lua_setfield(lua, -2, entry->name);
    }
    luaL_setmetatable(lua, STRICT);
}

static int start_engine(lua_State *lua) {
    luaL_requiref(lua, LUA_GNAME, luaopen_base, true);
    luaL_requiref(lua, LUA_STRLIBNAME, luaopen_string, true);
    luaL_requiref(lua, LUA_TABLIBNAME, luaopen_table, true);
    luaL_requiref(lua, LUA_MATHLIBNAME, luaopen_math, true);
    if (luaL_loadbuffer(lua, prelude, sizeof prelude - 1, "=templates") != LUA_OK) lua_error(lua);
    lua_pushvalue(lua, 1);
    lua_pushcclosure(lua, compile_section, 1);
    luaL_newmetatable(lua, STRICT);
    lua_call(lua, 2, 1);
    lua_setfield(lua, LUA_REGISTRYINDEX, "render");
    return 0;
}

typedef struct {
    const char *name;
    const Record *record;
} Request;

static int render_request(lua_State *lua) {
    const Request *request = lua_touserdata(lua, 1);
    lua_getfield(lua, LUA_REGISTRYINDEX, "render");
    lua_pushstring(lua, request->name);
    push_record(lua, request->record);
    lua_call(lua, 2, 1);
    return 1;
}

/* Leaves one result on the stack. */
static void call_protected(const Templates *templates, lua_CFunction function, void *argument) {
    lua_State *lua = templates->lua;
    lua_settop(lua, 0);
    lua_pushcfunction(lua, function);
    lua_pushlightuserdata(lua, argument);
    const int status = lua_pcall(lua, 1, 1, 0);
    if (status == LUA_OK) return;
    if (status == LUA_ERRMEM) out_of_memory(templates->context);
    /* Making text of another value could raise an error, which nothing here would catch. */
    fail_as(templates->context, FAILURE_SYSTEM, NOWHERE, "a template failed: %s",
            lua_type(lua, -1) == LUA_TSTRING ? lua_tostring(lua, -1) : luaL_typename(lua, -1));
}

static void find_sections(Templates *templates, const EmbeddedFile *file) {
    Section *section = NULL;
    int line = 1;
    for (const char *at = file->text; *at; line++) {
        const int length = (int)strcspn(at, "\n");
        const char *next = at + length + (at[length] != 0);
        if (starts_with(at, "@@ ")) {
            section = NEW(templates->context, Section);
            *section = (Section){file->path, next, next, line};
            const Strings names = split_words(
                templates->context, format(templates->context, "%.*s", length - 3, at + 3));
            EACH (name, names) add_name(templates->context, &templates->sections, *name, section);
        } else if (section && length) { /* Blank lines at a section's end are not its own. */
            section->end = next;
        }
        at = next;
    }
}

static void close_state(void *lua) { lua_close(lua); }

Templates *open_templates(Context *context, const EmbeddedFile *files) {
    Templates *templates = NEW(context, Templates);
    *templates = (Templates){context, .lua = luaL_newstate()};
    if (!templates->lua) out_of_memory(context);
    defer(context, close_state, templates->lua);
    for (; files->path; files++)
        if (ends_with(files->path, ".in")) find_sections(templates, files);
    call_protected(templates, start_engine, templates);
    return templates;
}

bool has_section(const Templates *templates, const char *name) {
    return find_name(&templates->sections, name) != NULL;
}

const char *render(Templates *templates, const char *name, const Record *record) {
    call_protected(templates, render_request, &(Request){name, record});
    size_t length = 0;
    const char *text = lua_tolstring(templates->lua, -1, &length);
    return duplicate(record->context, text, length + 1);
}
