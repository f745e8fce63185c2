/* The width of the indices in a library's routines. On a 32-bit processor, one of 64 bits would
 * take two registers, and a call of the C library for each division. */
#ifndef NNCC_CPU_INDICES_H
#define NNCC_CPU_INDICES_H

#include "emit/library.h"

/* Whether every count, address and position that its steps work out fits in 32 bits. */
bool has_small_indices(Context *context, const Library *library);

#endif
