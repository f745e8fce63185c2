/* `nn` and the tensor type, made from the operator tables. */
#include "spec/interpreter.h"

enum { MOST_ARGUMENTS = 8 };

int call_with_arguments(lua_State *lua, const Operator *operation, int count) {
    Interpreter *interpreter = interpreter_of(lua);
    Value arguments[MOST_ARGUMENTS];
    count = (int)smaller(count, MOST_ARGUMENTS);
    for (int i = 0; i < count; i++) arguments[i] = value_at(lua, i + 1);
    const Caller caller = {interpreter->program->graph, interpreter->kernel, current_location(lua),
                           interpreter->options->overrides, interpreter};
    push_value(lua, invoke(&caller, operation, arguments, count));
    return 1;
}

static int call_operator(lua_State *lua) {
    return call_with_arguments(lua, lua_touserdata(lua, lua_upvalueindex(1)), lua_gettop(lua));
}

/* Lua passes the operand of `-x` and `~x` twice. */
static int call_prefix_operator(lua_State *lua) {
    return call_with_arguments(lua, lua_touserdata(lua, lua_upvalueindex(1)), 1);
}

static void bind(lua_State *lua, const char *name, lua_CFunction entry, const Operator *operation) {
    lua_pushlightuserdata(lua, (void *)operation);
    lua_pushcclosure(lua, entry, 1);
    lua_setfield(lua, -2, name);
}

static void bind_family(lua_State *lua, const Operator *family) {
    for (; family->name; family++) bind(lua, family->name, call_operator, family);
}

/* The `__index` of `nn` and of the methods. */
static int refuse_unknown(lua_State *lua) {
    Context *context = interpreter_of(lua)->context;
    Strings names = {0};
    for (const Operator *row = declaration_operators; row->name; row++)
        PUSH(context, names, row->name);
    for (const Operator *const *family = operator_families; *family; family++)
        for (const Operator *row = *family; row->name; row++) PUSH(context, names, row->name);
    if (lua_type(lua, 2) != LUA_TSTRING)
        fail(context, current_location(lua),
             "a tensor cannot be indexed; see nn.slice and nn.gather");
    const char *name = lua_tostring(lua, 2);
    fail(context, current_location(lua), "there is no operator '%s'%s", printable(context, name),
         suggestion(context, name, names));
}

static int refuse_comparison(lua_State *lua) {
    fail(interpreter_of(lua)->context, current_location(lua),
         "Lua's <, <=, > and >= cannot make a tensor; use nn.lt, nn.le, nn.gt or nn.ge");
}

static int describe_tensor(lua_State *lua) {
    lua_pushstring(lua, describe(interpreter_of(lua)->context, tensor_value(tensor_at(lua, 1))));
    return 1;
}

/* Pushes a table of every operator. */
static void push_operators(lua_State *lua) {
    lua_newtable(lua);
    bind_family(lua, declaration_operators);
    for (const Operator *const *family = operator_families; *family; family++)
        bind_family(lua, *family);
    lua_newtable(lua);
    lua_pushcfunction(lua, refuse_unknown);
    lua_setfield(lua, -2, "__index");
    lua_setmetatable(lua, -2);
}

void open_nn(lua_State *lua) {
    static const char *const infix[][2] = {{"__add", "add"},        {"__sub", "sub"},
                                           {"__mul", "mul"},        {"__div", "div"},
                                           {"__idiv", "floor_div"}, {"__mod", "mod"},
                                           {"__pow", "power"},      {"__band", "logical_and"},
                                           {"__bor", "logical_or"}, {"__bxor", "logical_xor"}};
    static const luaL_Reg others[] = {{"__lt", refuse_comparison},
                                      {"__le", refuse_comparison},
                                      {"__tostring", describe_tensor},
                                      {NULL, NULL}};
    luaL_newmetatable(lua, TENSOR_TYPE);
    for (int i = 0; i < COUNT_OF(infix); i++)
        bind(lua, infix[i][0], call_operator, find_operator(infix[i][1]));
    bind(lua, "__unm", call_prefix_operator, find_operator("neg"));
    bind(lua, "__bnot", call_prefix_operator, find_operator("logical_not"));
    luaL_setfuncs(lua, others, 0);
    lua_pushliteral(lua, TENSOR_TYPE);
    lua_setfield(lua, -2, "__metatable");

    /* One table serves as both, so a function that a spec adds to `nn` is a method too. */
    push_operators(lua);
    lua_pushvalue(lua, -1);
    lua_setglobal(lua, "nn");
    lua_setfield(lua, -2, "__index");
    lua_pop(lua, 1);
    open_sizes(lua);
}
