/* The Lua state: its limits, and the way errors cross between it and the compiler. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "spec/interpreter.h"

enum { HOOK_INTERVAL = 10000, CALLERS_SHOWN = 6, DEEPEST_FRAME = 200 };

static void *limited_allocator(void *argument, void *block, size_t old_size, size_t size) {
    Interpreter *interpreter = argument;
    const int64_t growth = (int64_t)size - (block ? (int64_t)old_size : 0);
    if (size == 0) {
        free(block);
        block = NULL;
    } else {
        if (growth > interpreter->options->memory_limit - interpreter->memory) {
            interpreter->out_of_memory = true;
            return NULL;
        }
        block = realloc(block, size);
        if (!block) return NULL;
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

static const char *memory_message(const Interpreter *interpreter) {
    return format(interpreter->context,
                  "the spec ran past the limit of %" PRId64
                  " bytes of Lua memory; --max-memory raises it",
                  interpreter->options->memory_limit);
}

/* What calls of `nn` take from the arena is never collected, even if they fail or make no node, so
 * the limit on Lua's memory holds for that too. */
static void check_growth(void *argument, size_t bytes) {
    Interpreter *interpreter = argument;
    Context *context = interpreter->context;
    const size_t taken = context->allocated - interpreter->allocated_before;
    if (taken + bytes <= (size_t)interpreter->options->memory_limit) return;
    context->before_growth = NULL; /* Saying so takes memory too. */
    break_limit(interpreter, memory_message(interpreter));
}

/* Finds the next frame, from `*level` outward, that runs a line of a file. Lua takes longer to find
 * each frame than the last, and a runaway recursion leaves 200,000. */
static bool next_frame(lua_State *lua, int *level, lua_Debug *frame) {
    while (*level < DEEPEST_FRAME && lua_getstack(lua, (*level)++, frame)) {
        lua_getinfo(lua, "Sl", frame);
        if (frame->currentline > 0 && frame->source[0] == '@') return true;
    }
    return false;
}

/* An imported spec's lines are in no file. */
static Location location_of(const Interpreter *interpreter, const lua_Debug *frame) {
    if (interpreter->import) return (Location){interpreter->path, 0};
    EACH (file, interpreter->program->files)
        if (same_text(*file, frame->source + 1)) return (Location){*file, frame->currentline};
    return (Location){interpreter->path, 0};
}

Location current_location(lua_State *lua) {
    const Interpreter *interpreter = interpreter_of(lua);
    lua_Debug frame;
    int level = 0;
    return next_frame(lua, &level, &frame) ? location_of(interpreter, &frame)
                                           : (Location){interpreter->path, 0};
}

const char *beside_spec(const Interpreter *interpreter, const char *path) {
    const int folder = *path == '/' ? 0 : (int)(base_name(interpreter->path) - interpreter->path);
    return format(interpreter->context, "%.*s%s", folder, interpreter->path, path);
}

void note_file(const Interpreter *interpreter, const char *path) {
    Strings *files = &interpreter->program->files;
    EACH (file, *files)
        if (same_text(*file, path)) return;
    PUSH(interpreter->context, *files, path);
}

/* A diagnostic travels through Lua as an ordinary string, which a spec may catch and read. */
static void raise_diagnostic(void *argument) {
    Interpreter *interpreter = argument;
    const Diagnostic *diagnostic = &interpreter->context->diagnostic;
    const char *file = diagnostic->location.file ? diagnostic->location.file : interpreter->path;
    luaL_checkstack(interpreter->lua, 3, NULL);
    interpreter->raised = NULL;
    lua_pushfstring(interpreter->lua, "%s:%d: %s", file, diagnostic->location.line,
                    diagnostic->message);
    lua_pushvalue(interpreter->lua, -1);
    lua_setfield(interpreter->lua, LUA_REGISTRYINDEX, "raised"); /* keeps the pointer alive */
    interpreter->raised = lua_tostring(interpreter->lua, -1);
    lua_error(interpreter->lua);
}

/* Lua puts "file:line: " before its own messages, with the file's name cut short. */
static Diagnostic locate_message(lua_State *lua, const char *message) {
    Interpreter *interpreter = interpreter_of(lua);
    lua_Debug frame;
    for (int level = 0; next_frame(lua, &level, &frame);) {
        const char *prefix =
            format(interpreter->context, "%s:%d: ", frame.short_src, frame.currentline);
        if (starts_with(message, prefix))
            return (Diagnostic){FAILURE_INPUT, location_of(interpreter, &frame),
                                message + strlen(prefix)};
    }
    return (Diagnostic){FAILURE_INPUT, current_location(lua), message};
}

static void append_callers(Text *text, lua_State *lua) {
    /* The outermost frame is the spec itself, which says nothing new. */
    lua_Debug frame;
    int level = 0;
    next_frame(lua, &level, &frame);
    for (int shown = 0; shown < CALLERS_SHOWN && next_frame(lua, &level, &frame); shown++)
        if (!same_text(frame.what, "main"))
            append(text, "\ncalled from %s:%d", frame.source + 1, frame.currentline);
}

/* Names the node of an imported model whose statement is running, if one is. */
static void append_origin(Text *text, lua_State *lua, Strings origins) {
    lua_Debug frame;
    for (int level = 0; next_frame(lua, &level, &frame);)
        if (frame.currentline <= origins.count && origins.items[frame.currentline - 1])
            append(text, "%s: ", origins.items[frame.currentline - 1]);
}

/* The message handler, which runs while the failing frames are still there. */
static int record_error(lua_State *lua) {
    Interpreter *interpreter = interpreter_of(lua);
    Context *context = interpreter->context;
    const Context outer = *context;
    context->before_growth = NULL;
    const char *message = lua_tostring(lua, 1);
    if (!message) message = lua_pushfstring(lua, "the spec raised a %s", luaL_typename(lua, 1));
    Diagnostic diagnostic = same_text(message, interpreter->raised) ? context->diagnostic
                                                                    : locate_message(lua, message);
    Text text = {.context = context};
    if (interpreter->import) append_origin(&text, lua, interpreter->import->origins);
    append(&text, "%s", diagnostic.message);
    if (!interpreter->import) append_callers(&text, lua);
    diagnostic.message = text_string(&text);
    context->diagnostic = diagnostic;
    context->before_growth = outer.before_growth; /* `load` may yet catch the error. */
    return 1;
}

static int run_protected(lua_State *lua) {
    Interpreter *interpreter = interpreter_of(lua);
    open_safe_libraries(lua);
    open_nn(lua);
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
    if (status == LUA_ERRRUN) fail_with(context, context->diagnostic);
    if (status == LUA_ERRMEM && interpreter->out_of_memory)
        fail(context, file, "%s", memory_message(interpreter));
    if (status == LUA_ERRMEM) fail_as(context, FAILURE_SYSTEM, file, "out of memory");
    if (status != LUA_OK) fail(context, file, "the spec failed while handling an error");
}
