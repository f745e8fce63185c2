/* Vector types and their helper functions, printed on demand.
 *
 * Generated code just uses names such as `f32x8` and `f32x8_exp`. Each comes from the template
 * section `f32.exp`, or else `float.exp` (or `integer.exp`), or else `any.exp`. A name that ends in
 * a number, `f32x8_load_5`, comes from `load_N`, with that number as `n`.
 *
 * An instruction set has a chain of families, such as "avx512 avx". The sections `avx512.f32.exp`
 * to `avx512.any.exp` come first, and then those of `avx`; one that prints nothing is passed over.
 * For a single lane, the chain ends with `scalar`. A family's section may be just a body, for the
 * function that the general section defines. In the family `generic`, a vector of several lanes has
 * only the sections `portable.*`.
 *
 * A section's record has the function's `name`; the vector's `dtype`, `lanes` and `bytes`; its
 * element's `size`, its `precision` as "s" or "d", and the `suffix` of C's functions for it; and
 * the chain's `families`. */
#ifndef NNCC_EMIT_HELPERS_H
#define NNCC_EMIT_HELPERS_H

#include "emit/template.h"

/* The definitions of all that `code` needs, each after those that it needs itself. */
const char *helpers_for(Context *context, Templates *templates, const char *families,
                        const char *code);

/* Renames `f32x8_add` to `f32x8_TAG_add`, and so on, so that several isas can share a file. */
const char *tag_helpers(Context *context, const char *code, const char *tag);

#endif
