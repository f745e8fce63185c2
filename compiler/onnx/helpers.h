/* Picks from helpers.lua what an imported spec must carry. */
#ifndef NNCC_ONNX_HELPERS_H
#define NNCC_ONNX_HELPERS_H

#include "base/context.h"

/* The definitions of the functions that `body` calls, and of those that they call. */
const char *lua_helpers_for(Context *context, const char *body);

#endif
