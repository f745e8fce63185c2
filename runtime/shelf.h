/* The memory cache: loaded kernels by the digest of their request, for any number of threads. Its
 * lock is held for a few pointer moves at a time, and never while code is loaded or unloaded. */
#ifndef NNCC_SHELF_H
#define NNCC_SHELF_H

#include "cache/digest.h"
#include "nncc/runtime.h"

typedef struct Shelf Shelf;

/* Keeps every kernel in use, and the last `idle_limit` that were. Null without memory. */
Shelf *shelf_open(size_t idle_limit);
/* Unloads all, in use or not. `shelf` may be null. */
void shelf_close(Shelf *shelf);

/* Null if there is none. */
const nncc_kernel *shelf_take(Shelf *shelf, Digest request);
/* Takes over `module`, and then does as `shelf_take`: so the kernel is another thread's, if that
 * came first. Null without memory. */
const nncc_kernel *shelf_add(Shelf *shelf, Digest request, nncc_module *module,
                             const nncc_kernel *kernel);
void shelf_return(Shelf *shelf, const nncc_kernel *kernel);

#endif
