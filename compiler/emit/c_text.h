/* Writing and reworking C source as text. */
#ifndef NNCC_EMIT_C_TEXT_H
#define NNCC_EMIT_C_TEXT_H

#include "base/text.h"
#include "graph/dtype.h"

/* A constant of the working type of `dtype`, exact to the bit but for a NaN's payload. */
const char *c_number(Context *context, Number value, Dtype dtype);
/* Any text, made safe to stand in a comment. */
const char *c_comment(Context *context, const char *text);

/* The first identifier in `code` that is not in a comment, a string or a number; or null. */
const char *next_identifier(const char *code, size_t *length);
/* Renames the identifier `from`, and the start of each that is `from`, an underscore and more. */
const char *rename_prefix(Context *context, const char *code, const char *from, const char *to);
/* All but the comments and the space between tokens. It is for comparing, and may not compile. */
const char *significant_text(Context *context, const char *code);
/* Indents by braces, and breaks lines that are too long after a comma. */
const char *lay_out(Context *context, const char *code);

#endif
