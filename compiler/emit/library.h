/* What a back end is asked for, and what it gives. */
#ifndef NNCC_EMIT_LIBRARY_H
#define NNCC_EMIT_LIBRARY_H

#include "emit/embedded.h"
#include "plan/plan.h"
#include "system/files.h"

typedef struct {
    const char *name;   /* LIB, of letters, digits and _ - + . */
    const char *prefix; /* "" for none */
    Targets targets;
    LIST(Variants) kernels; /* each with a plan for each target */
    /* For nncc's own builds: `context->reserved[0]`, unless it is null, points to an Observer. */
    bool observed;
    bool nvrtc;                    /* whether device code is left for the runtime to compile */
    bool embeds_arrays;            /* whether constants of any size are printed in the source */
    const EmbeddedFile *templates; /* null for those built in */
} Library;

/* Told before each step of a plan's `pack` or `call` with its index, each time that it runs, and
 * at a successful end with the number of steps. A device runs later, so `query` tells it again of
 * the step that found a fault. */
typedef struct {
    void (*before_step)(void *data, size_t step);
    void *data;
} Observer;

/* In bytes, as in a kernel's descriptor. */
typedef struct {
    int64_t workspace, workspace_per_thread, packed;
} KernelSizes;

typedef LIST(Span) Spans;

typedef struct {
    const char *header, *source; /* LIB.h and LIB.c */
    const char *device_source;   /* LIB.cu, or null */
    Strings device_flags;        /* with which nvcc makes LIB.fatbin of that, if it is to */
    Spans constants;             /* LIB.bin, in pieces; none where they are in the source */
    int64_t constants_size;      /* in bytes, wherever they are */
    KernelSizes *sizes;          /* by kernel */
} LibrarySource;

/* The targets' names, with commas between. */
const char *listed_name(Context *context, Targets targets);

#endif
