/* A kernel's sessions, one for each call that is under way, all with one copy of the weights. The
 * GIL is the lock on them. */
#ifndef NNCC_NATIVE_SESSIONS_H
#define NNCC_NATIVE_SESSIONS_H

#include "gpu.h"

typedef struct Seat Seat;

typedef struct {
    const nncc_kernel *kernel;
    int threads;
    Gpu *gpu; /* null for the CPU */
    Seat *idle;
    const Seat *packed;  /* the one that the others take the weights from, idle or not */
    uint64_t generation; /* counts the packings; a session of an earlier one is not used again */
} Sessions;

bool sessions_open(Sessions *sessions, const nncc_kernel *kernel, int threads);
void sessions_close(Sessions *sessions);

bool sessions_call(Sessions *sessions, void *const *arguments);
/* From the safetensors file `path`, or else from `arguments`. Calls that are under way keep the old
 * weights, and so do later ones if this fails. */
bool sessions_pack(Sessions *sessions, void *const *arguments, const char *path);

#endif
