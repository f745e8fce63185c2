/* The folder `helpers` has ONNX's operators that take more than one call of `nn`, in Lua. An
 * imported spec gets a copy of those that it uses, so it depends on no release of them.
 *
 * A helper is one paragraph, and calls only those above it and those of basics.lua. Like an
 * operator, it takes a table of options last, with `name` in it. */
#ifndef NNCC_ONNX_HELPERS_H
#define NNCC_ONNX_HELPERS_H

#include "base/context.h"

/* The definitions of the functions that `body` calls, and of those that they call. */
const char *lua_helpers_for(Context *context, const char *body);

#endif
