/* The place that a spec has reached, and the way errors cross between it and the compiler. */
#include <string.h>

#include "spec/interpreter.h"

enum { CALLERS_SHOWN = 6, DEEPEST_FRAME = 200 };

/* In the registry: the Lua error that stands for the interpreter's `raised`. */
static const char raised_key[] = "nncc.raised";

/* A walk outward over the frames that run a line of a file. */
typedef struct {
    lua_State *lua;
    int level;
    lua_Debug frame;
    Location location;
} Walk;

/* Lua takes longer to find each frame than the last, and a runaway recursion leaves 200,000. */
static bool next_frame(Walk *walk) {
    const Interpreter *interpreter = interpreter_of(walk->lua);
    lua_Debug *frame = &walk->frame;
    while (walk->level < DEEPEST_FRAME && lua_getstack(walk->lua, walk->level++, frame)) {
        lua_getinfo(walk->lua, "Sl", frame);
        if (frame->currentline <= 0 || frame->source[0] != '@') continue;
        const char *file = noted_file(interpreter, frame->source + 1);
        /* An imported spec's lines are not its file's. */
        walk->location = (Location){file, interpreter->import ? 0 : frame->currentline};
        if (file) return true;
    }
    return false;
}

/* The node of an imported model whose statement the frame is running, or null. */
static const char *origin_of(const Walk *walk) {
    const Strings origins = interpreter_of(walk->lua)->import->origins;
    const int line = walk->frame.currentline;
    return line <= origins.count ? origins.items[line - 1] : NULL;
}

Location current_location(lua_State *lua) {
    const Interpreter *interpreter = interpreter_of(lua);
    for (Walk walk = {.lua = lua}; next_frame(&walk);) {
        if (!interpreter->import) return walk.location;
        if (origin_of(&walk))
            return (Location){walk.location.file,
                              -(interpreter->first_origin + walk.frame.currentline)};
    }
    return (Location){interpreter->path, 0};
}

void raise_diagnostic(void *argument) {
    Interpreter *interpreter = argument;
    lua_State *lua = interpreter->lua;
    const Diagnostic diagnostic = interpreter->context->diagnostic;
    const char *file = diagnostic.location.file ? diagnostic.location.file : interpreter->path;
    luaL_checkstack(lua, 3, NULL);
    lua_pushfstring(lua, "%s:%d: %s", file, diagnostic.location.line, diagnostic.message);
    lua_pushvalue(lua, -1);
    lua_setfield(lua, LUA_REGISTRYINDEX, raised_key);
    interpreter->raised = diagnostic;
    lua_error(lua);
}

/* Lua puts "file:line: " before its own messages, with the file's name cut short. */
static Diagnostic locate_message(lua_State *lua, const char *message) {
    Context *context = interpreter_of(lua)->context;
    for (Walk walk = {.lua = lua}; next_frame(&walk);) {
        const char *prefix =
            format(context, "%s:%d: ", walk.frame.short_src, walk.frame.currentline);
        if (starts_with(message, prefix))
            return (Diagnostic){FAILURE_INPUT, walk.location, message + strlen(prefix)};
    }
    const char *space = strchr(message, ' ');
    if (space && starts_with(message, LIBRARY_CHUNK ":")) message = space + 1;
    return (Diagnostic){FAILURE_INPUT, current_location(lua), message};
}

/* For the error at index 1. Its message may point into that. */
static Diagnostic diagnose(lua_State *lua) {
    const Interpreter *interpreter = interpreter_of(lua);
    if (!lua_isstring(lua, 1))
        return (Diagnostic){
            FAILURE_INPUT, current_location(lua),
            format(interpreter->context, "the spec raised a %s", luaL_typename(lua, 1))};
    lua_getfield(lua, LUA_REGISTRYINDEX, raised_key);
    const bool is_ours = lua_rawequal(lua, 1, -1);
    lua_pop(lua, 1);
    return is_ours ? interpreter->raised : locate_message(lua, lua_tostring(lua, 1));
}

/* Leaves out the bodies of files, which say nothing new. */
static void append_callers(Text *text, lua_State *lua) {
    Walk walk = {.lua = lua};
    next_frame(&walk);
    for (int shown = 0; shown < CALLERS_SHOWN && next_frame(&walk); shown++)
        if (!same_text(walk.frame.what, "main"))
            append(text, "\ncalled from %s:%d", walk.location.file, walk.location.line);
}

/* Names the nodes of an imported model whose statements are running, from the outermost in. */
static void append_origins(Text *text, lua_State *lua) {
    Strings origins = {0};
    for (Walk walk = {.lua = lua}; next_frame(&walk);)
        if (origin_of(&walk)) PUSH(text->context, origins, origin_of(&walk));
    for (int i = origins.count - 1; i >= 0; i--)
        if (i == 0 || origins.items[i] != origins.items[i - 1])
            append(text, "%s: ", origins.items[i]);
}

/* A name that was pasted with an invisible character in it seems right in the message too. So such
 * a character is named if the message quotes it, unless it is in the name of a file that was found.
 */
static void append_cause(Text *text, const Interpreter *interpreter, const char *message) {
    Context *context = interpreter->context;
    const int length = (int)strcspn(message, "\n");
    char *cause = format(context, "%.*s", length, message);
    EACH (file, interpreter->program->files)
        for (char *path; **file && (path = strstr(cause, *file));)
            memmove(path, path + strlen(*file), strlen(path + strlen(*file)) + 1);
    const bool may_be_pasted = !interpreter->import && strchr(cause, '\'');
    append(text, "%.*s%s%s", length, message,
           may_be_pasted ? lookalike_hint(context, "the text", cause) : "", message + length);
}

int record_error(lua_State *lua) {
    Interpreter *interpreter = interpreter_of(lua);
    Context *context = interpreter->context;
    const Context outer = *context;
    context->before_growth = NULL;
    Diagnostic diagnostic = diagnose(lua);
    Text text = {.context = context};
    if (interpreter->import) {
        append_origins(&text, lua);
        diagnostic.location.line = 0;
    }
    append_cause(&text, interpreter, diagnostic.message);
    if (!interpreter->import) append_callers(&text, lua);
    diagnostic.message = text_string(&text);
    interpreter->uncaught = diagnostic;
    context->before_growth = outer.before_growth; /* `load` may yet catch the error. */
    return 1;
}
