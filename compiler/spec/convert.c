/* Between Lua's values and the operators'. */
#include <stdlib.h>
#include <string.h>

#include "spec/interpreter.h"

/* As deep as options go: the options, `pad`, and a pair in it. Anything deeper may be a cycle. */
enum { DEEPEST_TABLE = 4 };
/* What Lua's auxiliary functions may use without asking. */
enum { AUXILIARY_SLOTS = 5 };

Node *tensor_at(lua_State *lua, int index) {
    Node **box = luaL_testudata(lua, index, TENSOR_TYPE);
    return box ? *box : NULL;
}

static _Noreturn void reject(lua_State *lua, const char *cause) {
    fail(interpreter_of(lua)->context, current_location(lua), "%s", cause);
}

static const char *string_at(lua_State *lua, int index) {
    size_t length = 0;
    const char *text = lua_tolstring(lua, index, &length);
    if (strlen(text) != length) reject(lua, "a string given to nn may not hold a zero byte");
    return duplicate(interpreter_of(lua)->context, text, length + 1);
}

static Value call_back(const Callback *callback, Node *argument) {
    lua_State *lua = callback->owner;
    Graph *graph = interpreter_of(lua)->program->graph;
    const Layer *layer = graph->layer;
    luaL_checkstack(lua, 2, NULL);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, callback->handle);
    if (argument) push_value(lua, tensor_value(argument));
    lua_call(lua, argument != NULL, 1);
    graph->layer = layer;
    const Value result = argument ? value_at(lua, -1) : (Value){.kind = NIL};
    lua_pop(lua, 1);
    return result;
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const Field *)a)->name, ((const Field *)b)->name);
}

static Value convert(lua_State *lua, int index, int depth);

static Table *convert_table(lua_State *lua, int index, int depth) {
    Context *context = interpreter_of(lua)->context;
    if (depth >= DEEPEST_TABLE) reject(lua, "the tables given to nn are nested too deeply");
    luaL_checkstack(lua, 2 + AUXILIARY_SLOTS, NULL);
    Table *table = NEW(context, Table);
    lua_Integer entries = 0, length = 0;
    for (lua_pushnil(lua); lua_next(lua, index); lua_pop(lua, 1)) {
        if (lua_type(lua, -2) == LUA_TSTRING) {
            PUSH(context, table->fields, (Field){string_at(lua, -2), convert(lua, -1, depth + 1)});
        } else if (lua_isinteger(lua, -2) && lua_tointeger(lua, -2) >= 1) {
            entries++;
            length = larger(length, lua_tointeger(lua, -2));
        } else {
            reject(lua, "a table given to nn is a list that counts from 1, or has names for keys");
        }
    }
    if (entries != length) reject(lua, "a list given to nn has a nil in it");
    table->items.count = table->items.capacity = (int)length;
    table->items.items = NEW_ARRAY(context, Value, length);
    for (int i = 0; i < length; i++, lua_pop(lua, 1)) {
        lua_rawgeti(lua, index, i + 1);
        table->items.items[i] = convert(lua, -1, depth + 1);
    }
    if (table->fields.count)
        qsort(table->fields.items, (size_t)table->fields.count, sizeof(Field), by_name);
    return table;
}

static Value convert(lua_State *lua, int index, int depth) {
    const Interpreter *interpreter = interpreter_of(lua);
    index = lua_absindex(lua, index);
    switch (lua_type(lua, index)) {
    case LUA_TBOOLEAN: return (Value){BOOLEAN, .boolean = lua_toboolean(lua, index)};
    case LUA_TNUMBER:
        return lua_isinteger(lua, index) ? (Value){INTEGER, .integer = lua_tointeger(lua, index)}
                                         : (Value){REAL, .real = lua_tonumber(lua, index)};
    case LUA_TSTRING: return (Value){STRING, .string = string_at(lua, index)};
    case LUA_TTABLE: return table_value(convert_table(lua, index, depth));
    case LUA_TFUNCTION: {
        Callback *callback = NEW(interpreter->context, Callback);
        lua_pushvalue(lua, index);
        *callback = (Callback){call_back, lua, luaL_ref(lua, LUA_REGISTRYINDEX)};
        return (Value){CALLBACK, .callback = callback};
    }
    case LUA_TUSERDATA: {
        Node *node = tensor_at(lua, index);
        if (!node) return size_at_index(lua, index); /* A spec has no other userdata. */
        if (interpreter->unset_sizes.count) refuse_unset_sizes(interpreter);
        if (node->stage != STAGE_BUILD &&
            (!interpreter->kernel || node->id < interpreter->first_node))
            reject(lua,
                   format(interpreter->context, "the tensor from %s:%d belongs to another kernel",
                          node->layer->location.file, node->layer->location.line));
        return tensor_value(node);
    }
    default: return (Value){.kind = NIL};
    }
}

Value value_at(lua_State *lua, int index) { return convert(lua, index, 0); }

void push_value(lua_State *lua, Value value) {
    luaL_checkstack(lua, 1 + AUXILIARY_SLOTS, NULL);
    switch (value.kind) {
    case BOOLEAN: lua_pushboolean(lua, value.boolean); break;
    case INTEGER: lua_pushinteger(lua, value.integer); break;
    case RANGED: push_size(lua, size_of_extent(value.extent)); break;
    case REAL: lua_pushnumber(lua, value.real); break;
    case STRING: lua_pushstring(lua, value.string); break;
    case TENSOR:
        *(Node **)lua_newuserdatauv(lua, sizeof(Node *), 0) = value.tensor;
        luaL_setmetatable(lua, TENSOR_TYPE);
        break;
    case TABLE:
        lua_createtable(lua, value.table->items.count, value.table->fields.count);
        for (int i = 0; i < value.table->items.count; i++) {
            push_value(lua, value.table->items.items[i]);
            lua_rawseti(lua, -2, i + 1);
        }
        EACH (field, value.table->fields) {
            push_value(lua, field->value);
            lua_setfield(lua, -2, field->name);
        }
        break;
    default: lua_pushnil(lua);
    }
}
