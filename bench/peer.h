/* oneDNN's side of a race. A call is one primitive, and the reorders that its bindings ask for. */
#ifndef NNCC_BENCH_PEER_H
#define NNCC_BENCH_PEER_H

#include <stdbool.h>

#include "families.h"
#include "timing.h"

/* Beside the bound ones: a scratchpad, and results that we do not give. */
enum { ARGUMENT_LIMIT = BINDING_LIMIT + 3 };

typedef struct {
    dnnl_primitive_t primitive;
    dnnl_exec_arg_t arguments[2];
} Reorder;

typedef struct {
    Reorder items[BINDING_LIMIT];
    int count;
} Reorders;

typedef struct {
    Problem problem;
    const char *name; /* the implementation and the layout */
    dnnl_stream_t stream;
    dnnl_primitive_t primitive;
    dnnl_exec_arg_t arguments[ARGUMENT_LIMIT]; /* the bound ones first, in their order */
    int argument_count;
    Reorders before, after;
} Peer;

/* One short heat cannot tell close rivals apart on a noisy machine, so a few enter the race. */
enum { FINALIST_LIMIT = 3 };

/* Times each of oneDNN's implementations in each of the family's layouts, on OpenMP's current
 * number of threads. Writes the fastest few to `finalists`, each with a Peer for its state, and
 * gives their number. With `verbose` it prints every time. */
int peer_finalists(const Family *family, const Kernel *kernel, const Parameters *parameters,
                   bool verbose, Contender *finalists);

/* Fails unless the results of the last calls of the peer and of the kernel agree. */
void peer_compare(const Peer *peer);

#endif
