/* What a JIT tells a binding that is linked with the runtime's own objects. */
#ifndef NNCC_JIT_SOURCES_H
#define NNCC_JIT_SOURCES_H

#include "cache/snapshot.h"
#include "nncc/runtime.h"

/* The files that its kernels came from. No other thread may be using the JIT. */
const Snapshot *jit_sources(const nncc_jit *jit);

#endif
