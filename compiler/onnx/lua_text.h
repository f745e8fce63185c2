/* Lua source, laid out for people. */
#ifndef NNCC_ONNX_LUA_TEXT_H
#define NNCC_ONNX_LUA_TEXT_H

#include "base/names.h"
#include "base/text.h"
#include "graph/dtype.h"

/* A literal in printable ASCII, whatever `text` holds. */
const char *lua_string(Context *context, const char *text);
const char *lua_number(Context *context, Number value, Dtype dtype);
/* As an f32, which every float attribute is. */
const char *lua_single(Context *context, double value);
/* `tensor` is a variable or a call. */
const char *lua_cast(Context *context, const char *tensor, Dtype dtype);
/* "{ a, b }" */
const char *lua_list(Context *context, Strings items);
/* `name`, with one underscore for each run of what is neither ASCII's letters and digits nor among
 * `others`, but for runs at either end. `fallback` if that leaves nothing. A very long one is cut.
 */
const char *plain_name(Context *context, const char *name, const char *others,
                       const char *fallback);
/* As `plain_name`, and fit to follow a dot. */
const char *lua_field(Context *context, const char *name);
/* `name`, or if that has been asked for before, `name` and a number. */
const char *unique_name(Context *context, Names *taken, const char *name);

/* Adds a statement of a function's body, broken at commas where it is long. */
void append_statement(Text *body, const char *statement);

#endif
