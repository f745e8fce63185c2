/* The names that C, C++, their libraries and generated code keep for themselves. */
#ifndef NNCC_BASE_C_WORDS_H
#define NNCC_BASE_C_WORDS_H

#include <stdbool.h>

/* As generated code names its vector types and their helpers: `f32x8`, `i64x1_add`. */
bool is_vector_name(const char *name);
/* Whether no variable may have the name. */
bool is_reserved_in_c(const char *name);
/* Whether no exported function may. */
bool is_taken_in_c(const char *name);

#endif
