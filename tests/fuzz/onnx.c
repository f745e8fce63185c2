/* Any bytes are refused, or import as Lua that loads; and that is refused, or compiles. */
#include <lauxlib.h>
#include <string.h>

#include "compile.h"
#include "onnx/import.h"
#include "onnx_mutator.h"

static void import_and_compile(Context *context, void *argument) {
    const Span bytes = *(const Span *)argument;
    const ImportOptions options = {.weight_arguments = bytes.size % 2};
    const Import import = import_onnx(context, "input.onnx", bytes, &options);

    lua_State *lua = luaL_newstate();
    const int status = luaL_loadbufferx(lua, import.spec, strlen(import.spec), "=import", "t");
    if (status != LUA_OK) fprintf(stderr, "%s\n", lua_tostring(lua, -1));
    REQUIRE(status == LUA_OK);
    lua_close(lua);

    Compilation job = {put_file("input.onnx", bytes.data, bytes.size), (unsigned)bytes.size / 2,
                       .options.import = options};
    /* A size that the model leaves open needs a value. */
    if (strstr(import.spec, "\"batch\""))
        PUSH(context, job.options.definitions, (Definition){"batch", "2", .used = true});
    compile_or_refuse(context, job);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Context context = {0};
    const Outcome outcome = attempt(&context, import_and_compile, &(Span){data, size});
    REQUIRE(outcome == SUCCESS || (outcome == FAILURE_INPUT && context.diagnostic.location.file));
    context_close(&context);
    return 0;
}
