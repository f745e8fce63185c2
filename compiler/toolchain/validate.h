/* Checks with libclang that generated code keeps the promises made for it:
 *
 * - it has no warning under -std=c11 -Wall -Wextra -Wpedantic -Wshadow;
 * - it defines all that its header declares, and exports nothing else but the aliases of those,
 *   named nncc_alias_...;
 * - from outside it uses only memcpy and its kin, libm, intrinsics and builtins, and the
 *   `extern const` arrays named nncc_constants..., which its own assembly defines;
 * - its stack is bounded: no recursion, variable-length array or alloca;
 * - it keeps no state: no mutable global or static local, but nncc_cpu_features.
 *
 * A CUDA library's host code may also open the driver and keep what it loads. Its device code has
 * no warning under -std=c++17 either, uses only a short list of built-ins, and has no recursion
 * outside templates. */
#ifndef NNCC_TOOLCHAIN_VALIDATE_H
#define NNCC_TOOLCHAIN_VALIDATE_H

#include "base/context.h"

typedef struct {
    const char *name;          /* LIB */
    const char *header;        /* the text of LIB.h */
    const char *source;        /* the text of LIB.c, which includes "LIB.h" */
    const char *architecture;  /* that it needs, such as "aarch64"; null for the host's */
    const char *device_source; /* the text of LIB.cu, or null */
} GeneratedCode;

/* A broken rule is a FAILURE_INPUT at a line of "<generated>/LIB.c" or "<generated>/LIB.h", with
 * that line as a note. Having no libclang is a FAILURE_SYSTEM. */
void validate_code(Context *context, GeneratedCode code);

#endif
