/* A ranged size in Lua. It is an object with exact arithmetic, and becomes a scalar where that has
 * no answer, as in `1 / n`, or where it meets a tensor. */
#include <math.h>

#include "graph/build.h"
#include "graph/fraction.h"
#include "ops/weak.h"
#include "spec/interpreter.h"

#define SIZE_TYPE "ranged size"

static void push_fraction(lua_State *lua, Fraction value) {
    if (value.numerator.extent) {
        *(Fraction *)lua_newuserdatauv(lua, sizeof value, 0) = value;
        luaL_setmetatable(lua, SIZE_TYPE);
    } else if (value.denominator == 1) {
        lua_pushinteger(lua, value.numerator.bound);
    } else {
        lua_pushnumber(lua, (double)value.numerator.bound / (double)value.denominator);
    }
}

void push_size(lua_State *lua, Size size) { push_fraction(lua, whole_fraction(size)); }

static Fraction fraction_at(lua_State *lua, int index) {
    const Fraction *own = luaL_testudata(lua, index, SIZE_TYPE);
    if (own) return *own;
    if (lua_isinteger(lua, index)) return whole_fraction(fixed(lua_tointeger(lua, index)));
    return lua_type(lua, index) == LUA_TNUMBER ? fraction_of(lua_tonumber(lua, index))
                                               : (Fraction){0};
}

/* Errors are then reported at the spec's line, under that name. */
static Graph *start_operation(lua_State *lua, const char *name) {
    Graph *graph = interpreter_of(lua)->program->graph;
    graph->layer =
        duplicate(graph->context, &(Layer){name, .location = current_location(lua)}, sizeof(Layer));
    return graph;
}

Value size_at_index(lua_State *lua, int index) {
    const Fraction *size = luaL_testudata(lua, index, SIZE_TYPE);
    if (!size) return (Value){.kind = NIL};
    if (size->denominator == 1) return size_as_value(size->numerator);
    Graph *graph = start_operation(lua, "div");
    const Weak *whole = weak_size(graph, size->numerator)->weak;
    Node *usual = by_value(graph, F_DIV, whole->f32, (double)size->denominator);
    return tensor_value(
        make_weak(graph, usual,
                  (Weak){usual, by_value(graph, F_DIV, whole->f64, (double)size->denominator)}));
}

typedef struct {
    const char *event, *name; /* of the operator that takes over */
    Function function;
    bool floors;
} Arithmetic;

static int compute(lua_State *lua) {
    const Arithmetic *row = lua_touserdata(lua, lua_upvalueindex(1));
    start_operation(lua, row->name);
    Fraction result = apply_to_fractions(row->function, fraction_at(lua, 1), fraction_at(lua, 2));
    if (row->floors) result = apply_to_fractions(F_FLOOR, result, result);
    if (!result.denominator)
        return call_with_arguments(lua, find_operator(row->name), functions[row->function].arity);
    push_fraction(lua, result);
    return 1;
}

static const char *describe_at(lua_State *lua, int index) {
    Context *context = interpreter_of(lua)->context;
    const Fraction *size = luaL_testudata(lua, index, SIZE_TYPE);
    if (!size) return describe(context, value_at(lua, index));
    const char *text = format_size(context, size->numerator, NULL);
    return size->denominator == 1
               ? text
               : format(context, "(%s) / %lld", text, (long long)size->denominator);
}

static int describe_size(lua_State *lua) {
    lua_pushstring(lua, describe_at(lua, 1));
    return 1;
}

/* A number that is not a short fraction compares as the whole numbers on either side of it do. */
static Fraction comparable_at(lua_State *lua, int index, int side) {
    const Fraction exact = fraction_at(lua, index);
    if (exact.denominator || lua_type(lua, index) != LUA_TNUMBER) return exact;
    const double number = fmax(fmin(lua_tonumber(lua, index), 0x1p61), -0x1p61);
    return fraction_of(side ? ceil(number) : floor(number));
}

static int compare(lua_State *lua) {
    const Arithmetic *row = lua_touserdata(lua, lua_upvalueindex(1));
    Graph *graph = start_operation(lua, row->name);
    if (row->function == F_EQUAL && (tensor_at(lua, 1) || tensor_at(lua, 2))) return 0;
    Fraction answers[2];
    for (int side = 0; side < 2; side++)
        answers[side] = apply_to_fractions(row->function, comparable_at(lua, 1, side),
                                           comparable_at(lua, 2, side));
    if (!answers[0].denominator || !answers[1].denominator ||
        answers[0].numerator.bound != answers[1].numerator.bound)
        refuse_range(graph,
                     format(graph->context, "the range does not settle how %s compares with %s",
                            describe_at(lua, 1), describe_at(lua, 2)),
                     fraction_at(lua, luaL_testudata(lua, 1, SIZE_TYPE) ? 1 : 2).numerator);
    lua_pushboolean(lua, (int)answers[0].numerator.bound);
    return 1;
}

/* A function of Lua's `math`, which is the second upvalue, that also takes ranged sizes. */
static int compute_math(lua_State *lua) {
    const Arithmetic *row = lua_touserdata(lua, lua_upvalueindex(1));
    const int count = lua_gettop(lua);
    Size ranged = {0};
    for (int i = 1; i <= count; i++)
        if (luaL_testudata(lua, i, SIZE_TYPE)) ranged = fraction_at(lua, i).numerator;
    if (!ranged.extent) return lua_tocfunction(lua, lua_upvalueindex(2))(lua);
    Graph *graph = start_operation(lua, format(interpreter_of(lua)->context, "math.%s", row->name));
    Fraction result = comparable_at(lua, 1, 0);
    if (row->function == F_FMOD) {
        const Fraction by = fraction_at(lua, 2),
                       times = truncate_fraction(apply_to_fractions(F_DIV, result, by));
        result = apply_to_fractions(F_SUB, result, apply_to_fractions(F_MUL, times, by));
    } else {
        for (int i = 1; i <= count; i++)
            result = apply_to_fractions(row->function, result, fraction_at(lua, i));
    }
    if (!result.denominator) refuse_range(graph, "the result is not a size", ranged);
    push_fraction(lua, result);
    return 1;
}

static void bind_rows(lua_State *lua, const Arithmetic *rows, lua_CFunction entry) {
    for (; rows->name; rows++) {
        lua_pushlightuserdata(lua, (void *)rows);
        lua_getfield(lua, -2, rows->event);
        lua_pushcclosure(lua, entry, 2);
        lua_setfield(lua, -2, rows->event);
    }
}

void open_sizes(lua_State *lua) {
    static const Arithmetic operators[] = {{"__add", "add", F_ADD},
                                           {"__sub", "sub", F_SUB},
                                           {"__mul", "mul", F_MUL},
                                           {"__div", "div", F_DIV},
                                           {"__idiv", "floor_div", F_DIV, true},
                                           {"__mod", "mod", F_FMOD},
                                           {"__unm", "neg", F_NEG},
                                           {"__pow", "power", F_POW},
                                           {0}};
    static const Arithmetic comparisons[] = {
        {"__lt", "<", F_LESS}, {"__le", "<=", F_LESS_EQUAL}, {"__eq", "==", F_EQUAL}, {0}};
    static const Arithmetic mathematics[] = {{"floor", "floor", F_FLOOR},
                                             {"ceil", "ceil", F_CEIL},
                                             {"abs", "abs", F_ABS},
                                             {"min", "min", F_MIN},
                                             {"max", "max", F_MAX},
                                             {"fmod", "fmod", F_FMOD},
                                             {0}};
    luaL_newmetatable(lua, SIZE_TYPE);
    bind_rows(lua, operators, compute);
    bind_rows(lua, comparisons, compare);
    lua_pushcfunction(lua, describe_size);
    lua_setfield(lua, -2, "__tostring");
    lua_pushliteral(lua, SIZE_TYPE);
    lua_setfield(lua, -2, "__metatable");
    lua_getglobal(lua, "math");
    bind_rows(lua, mathematics, compute_math);
    lua_pop(lua, 2);
}
