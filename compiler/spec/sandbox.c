/* The Lua state, and the limits on what a spec may use. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "spec/interpreter.h"

enum { HOOK_INTERVAL = 10000 };

static void *limited_allocator(void *argument, void *block, size_t old_size, size_t size) {
    Interpreter *interpreter = argument;
    const int64_t growth = (int64_t)size - (block ? (int64_t)old_size : 0);
    if (size == 0) {
        free(block);
        block = NULL;
    } else {
        const bool too_much = growth > interpreter->options->memory_limit - interpreter->memory;
        block = too_much ? NULL : realloc(block, size);
        if (!block) {
            interpreter->memory_was_refused = too_much;
            return NULL;
        }
    }
    interpreter->memory += growth;
    return block;
}

static void fail_again(lua_State *lua, lua_Debug *event) {
    (void)event;
    const Interpreter *interpreter = interpreter_of(lua);
    fail_with(interpreter->context,
              (Diagnostic){FAILURE_INPUT, current_location(lua), interpreter->broken_limit});
}

/* From here on every instruction fails, so `pcall` cannot carry on. */
static void break_limit(Interpreter *interpreter, const char *message) {
    interpreter->broken_limit = message;
    lua_sethook(interpreter->lua, fail_again, LUA_MASKCOUNT, 1);
    fail_again(interpreter->lua, NULL);
}

static void count_instructions(lua_State *lua, lua_Debug *event) {
    (void)event;
    Interpreter *interpreter = interpreter_of(lua);
    interpreter->instructions += HOOK_INTERVAL;
    if (interpreter->instructions <= interpreter->options->instruction_limit) return;
    break_limit(interpreter, format(interpreter->context,
                                    "the spec ran past the limit of %" PRId64
                                    " Lua instructions; --max-instructions raises it",
                                    interpreter->options->instruction_limit));
}

static const char *memory_message(const Interpreter *interpreter, const char *memory) {
    return format(interpreter->context,
                  "the spec ran past the limit of %" PRId64 " bytes of %s; --max-memory raises it",
                  interpreter->options->memory_limit, memory);
}

/* What calls of `nn` take from the arena is never collected, even if they fail or make no node, so
 * the limit on Lua's memory holds for that too. */
static void check_growth(void *argument, size_t bytes) {
    Interpreter *interpreter = argument;
    Context *context = interpreter->context;
    const size_t taken = context->allocated - interpreter->allocated_before;
    if (taken + bytes <= (size_t)interpreter->options->memory_limit) return;
    context->before_growth = NULL; /* Saying so takes memory too. */
    break_limit(interpreter, memory_message(interpreter, "memory in calls of nn"));
}

static int run_protected(lua_State *lua) {
    Interpreter *interpreter = interpreter_of(lua);
    open_safe_libraries(lua);
    open_require(lua);
    open_nn(lua);
    guard_loaded_tables(lua);
    const Import *import = interpreter->import;
    if (import)
        load_text(lua, interpreter->path, import->spec, strlen(import->spec));
    else
        load_chunk(lua, interpreter->path, (Location){interpreter->path, 0});
    lua_sethook(lua, count_instructions, LUA_MASKCOUNT, HOOK_INTERVAL);
    interpreter->context->before_growth = check_growth;
    interpreter->context->growth_argument = interpreter;
    lua_call(lua, 0, 0);
    return 0;
}

void interpret(Interpreter *interpreter) {
    Context *context = interpreter->context;
    const Location file = {interpreter->path, 0};
    interpreter->allocated_before = context->allocated;
    lua_State *lua = interpreter->lua = lua_newstate(limited_allocator, interpreter);
    int status = LUA_ERRMEM;
    if (lua) {
        *(Interpreter **)lua_getextraspace(lua) = interpreter;
        const Context outer = *context;
        context->escape = raise_diagnostic;
        context->escape_argument = interpreter;
        lua_pushcfunction(lua, record_error);
        lua_pushcfunction(lua, run_protected);
        status = lua_pcall(lua, 0, 0, 1);
        context->before_growth = NULL;
        context->escape = outer.escape;
        context->escape_argument = outer.escape_argument;
        lua_close(lua);
    }
    if (interpreter->unset_sizes.count) refuse_unset_sizes(interpreter);
    if (status == LUA_ERRRUN) fail_with(context, interpreter->uncaught);
    /* No instruction need follow a `pcall` that is the spec's last call. */
    if (interpreter->broken_limit) fail(context, file, "%s", interpreter->broken_limit);
    if (status == LUA_ERRMEM && interpreter->memory_was_refused)
        fail(context, file, "%s", memory_message(interpreter, "Lua memory"));
    if (status == LUA_ERRMEM) out_of_memory(context);
    if (status != LUA_OK) fail(context, file, "the spec failed while handling an error");
}
