/* What the files of this folder share: one spec's Lua state and its surroundings. */
#ifndef NNCC_SPEC_INTERPRETER_H
#define NNCC_SPEC_INTERPRETER_H

#include <lauxlib.h>

#include "onnx/import.h"
#include "spec/spec.h"

/* What one call of `nn.load` made. */
typedef struct {
    const char *path;
    const Safetensors *file; /* null for an ONNX model's own weights */
    StoredTensors tensors;
    Nodes constants; /* one for each of those */
} LoadedFile;

/* A named size that has no value, and its first use. */
typedef struct {
    const char *name, *alias, *tensor;
    int axis;
    const Layer *declaration;
} UnsetSize;

typedef struct {
    Context *context;
    SpecOptions *options;
    Program *program;
    Strings *kernel_names; /* of all the specs so far, selected or not */
    Strings *parameter_names;
    const char *path;
    const Import *import; /* what stands in for the file, if that is an ONNX model */
    int first_origin;     /* where its origins start among the options' */

    lua_State *lua;
    int64_t memory, instructions;
    bool memory_was_refused;  /* by the limit, when Lua last went without */
    size_t allocated_before;  /* in the arena, as the spec started */
    const char *broken_limit; /* the message, once the spec has passed one */
    Diagnostic raised;        /* the last that became a Lua error */
    Diagnostic uncaught;      /* the last that `record_error` saw */

    Table parameters;
    int size_depth; /* of definitions that name other sizes */
    LIST(UnsetSize) unset_sizes;
    LIST(const LoadedFile *) loaded_files;
    Kernel *kernel; /* whose body is running */
    int first_node; /* of that kernel */
} Interpreter;

static inline Interpreter *interpreter_of(lua_State *lua) {
    return *(Interpreter **)lua_getextraspace(lua);
}

/* sandbox.c: runs the spec. Until it returns, `fail` raises a Lua error. */
void interpret(Interpreter *interpreter);

/* errors.c */
/* The innermost line of a file that is running; or the node of a model, as spec.h describes. */
Location current_location(lua_State *lua);
/* The context's `escape`. A diagnostic travels as an ordinary string, which a spec may catch. */
void raise_diagnostic(void *argument);
/* The message handler, which runs while the failing frames are still there. */
int record_error(lua_State *lua);

/* files.c */
/* `path`, if it is relative, from the spec's folder. */
const char *beside_spec(const Interpreter *interpreter, const char *path);
/* Adds `path` to the program's files. */
void note_file(const Interpreter *interpreter, const char *path);
/* The program's own copy of `path`, or null. */
const char *noted_file(const Interpreter *interpreter, const char *path);
/* Pushes the file as a function. */
void load_chunk(lua_State *lua, const char *path, Location asked_at);
/* The same for text that stands for the file. */
void load_text(lua_State *lua, const char *path, const char *text, size_t length);
void open_require(lua_State *lua);

/* lookalikes.c */
/* What to say of the character at `text`, which is not ASCII and stands where Lua expects code. */
const char *describe_stray_character(Context *context, const char *text);
/* "; HOLDER holds a no-break space...", for the first such character in `text`; or else "". */
const char *lookalike_hint(Context *context, const char *holder, const char *text);

/* library.c */
#define LIBRARY_CHUNK "<sandbox>" /* as Lua's messages call library.lua */
void open_safe_libraries(lua_State *lua);

/* convert.c */
#define TENSOR_TYPE "tensor"
/* Null if the value at `index` is not a tensor. */
Node *tensor_at(lua_State *lua, int index);
Value value_at(lua_State *lua, int index);
void push_value(lua_State *lua, Value value);

/* bindings.c: the global `nn`, and the methods and operators of tensors. */
void open_nn(lua_State *lua);
/* Calls it with the first `count` values on the stack, and pushes its result. */
int call_with_arguments(lua_State *lua, const Operator *operation, int count);

/* size_objects.c */
void open_sizes(lua_State *lua);
void push_size(lua_State *lua, Size size);
/* NIL unless the value is a ranged size. One that may not be whole is given as a scalar. */
Value size_at_index(lua_State *lua, int index);

/* load.c */
Value build_load(Call *call);
Value build_load_json(Call *call);
/* Makes it an error to read a key that a table from `nn.load` lacks. */
void guard_loaded_tables(lua_State *lua);

/* samples.c: fails if a sample has a tensor that seems meant for one of the spec's constants. */
void check_ignored_samples(const Interpreter *interpreter);

/* sizes.c */
/* The operand `shape`, whose sizes may be names. */
Shape read_declared_shape(const Call *call);
/* What `-D name=text` gives if the text is a range, or arithmetic on other sizes; or else NIL. */
Value parse_size(const Call *call, const char *name, const char *text);
_Noreturn void refuse_unset_sizes(const Interpreter *interpreter);

/* control.c */
Value build_scan(Call *call);
Value build_cond(Call *call);

/* declarations.c; `host` is the Interpreter. */
extern const Operator declaration_operators[];
/* What -D gives for `name` or its `alias`, which may be null; read as a `kind` unless that is NIL.
 * The last -D wins. */
Value defined_value(const Call *call, const char *name, const char *alias, ValueKind kind);

#endif
