/* nn.load, and the table that it returns. */
#include "graph/build.h"
#include "ops/argument.h"
#include "spec/interpreter.h"

static LoadedFile read_tensor_file(const Call *call) {
    const char *path = beside_spec(call->host, read_string(call, "path"));
    const Safetensors *file = load_tensors(call->context, call->graph->layer->location, path);
    note_file(call->host, path);
    return (LoadedFile){path, file, .tensors = supported_tensors(call->context, file)};
}

/* The one file that an imported spec loads is still in memory. */
Value build_load(Call *call) {
    Interpreter *interpreter = call->host;
    const Import *import = interpreter->import;
    LoadedFile *loaded = NEW(call->context, LoadedFile);
    *loaded = import ? (LoadedFile){interpreter->path, .tensors = import->tensors}
                     : read_tensor_file(call);
    Table *table = NEW(call->context, Table);
    EACH (stored, loaded->tensors) {
        Shape shape = {0};
        for (int axis = 0; axis < stored->rank; axis++) add_axis(&shape, stored->shape[axis]);
        Node *node = constant(call->graph, (Dtype)stored->dtype, shape, stored->data);
        PUSH(call->context, loaded->constants, node);
        PUSH(call->context, table->fields, (Field){stored->name, tensor_value(node)});
    }
    PUSH(call->context, interpreter->loaded_files, loaded);
    return table_value(table);
}

/* The table's `__index`, whose upvalue is its LoadedFile. A nil would pass for an operand that was
 * left out, such as a bias. */
static int refuse_missing_key(lua_State *lua) {
    Context *context = interpreter_of(lua)->context;
    const LoadedFile *loaded = lua_touserdata(lua, lua_upvalueindex(1));
    const char *path = printable(context, loaded->path);
    if (lua_type(lua, 2) != LUA_TSTRING)
        fail(context, current_location(lua),
             "load: the tensors of '%s' are found by name, and this key is a %s value", path,
             luaL_typename(lua, 2));
    const char *key = lua_tostring(lua, 2), *shown = printable(context, key);
    StoredTensor unsupported;
    if (loaded->file && safetensors_has(loaded->file, key) &&
        safetensors_get(loaded->file, key, &unsupported))
        fail(context, current_location(lua), "load: %s", printable(context, last_error()));
    Strings names = {0};
    EACH (stored, loaded->tensors)
        if (!same_text(stored->name, key)) PUSH(context, names, printable(context, stored->name));
    fail(context, current_location(lua),
         "load: there is no tensor '%s' in the table of '%s'%s\n"
         "if the tensor is optional, ask for it with rawget(TABLE, \"%s\")",
         shown, path, suggestion(context, key, names), shown);
}

/* Calls its upvalue, the plain `nn.load`, whose result can hold no metatable. */
static int load_guarded(lua_State *lua) {
    const Interpreter *interpreter = interpreter_of(lua);
    lua_pushvalue(lua, lua_upvalueindex(1));
    lua_insert(lua, 1);
    lua_call(lua, lua_gettop(lua) - 1, 1);
    const LoadedFile *newest = interpreter->loaded_files.items[interpreter->loaded_files.count - 1];
    lua_newtable(lua);
    lua_pushlightuserdata(lua, (void *)newest);
    lua_pushcclosure(lua, refuse_missing_key, 1);
    lua_setfield(lua, -2, "__index");
    lua_setmetatable(lua, -2);
    return 1;
}

void guard_loaded_tables(lua_State *lua) {
    lua_getglobal(lua, "nn");
    lua_getfield(lua, -1, "load");
    lua_pushcclosure(lua, load_guarded, 1);
    lua_setfield(lua, -2, "load");
    lua_pop(lua, 1);
}
