/* What a nest with no product does at one position of its outer axes: a sweep over the reduced axes
 * for each round of reductions, and perhaps one more to write. */
#ifndef NNCC_CPU_LOOPS_SWEEPS_H
#define NNCC_CPU_LOOPS_SWEEPS_H

#include "cpu/loops/traversal.h"
#include "emit/expression.h"
#include "emit/record.h"

/* A stretch of the vector axis: a loop of whole runs, or the one shorter run that ends it. */
typedef struct {
    int copies, last_lanes;
} Run;

typedef struct {
    const Machine *machine;
    Printer *printer;
    Traversal traversal;
    int count;
    uint8_t *outside;   /* for each term, its Use outside the sweeps */
    uint8_t **inside;   /* and in each sweep */
    int *kept_after;    /* the sweep after which a term is read from scratch, or -1 */
    int64_t *kept_at;   /* and where, in bytes */
    int64_t iterations; /* of the innermost loop, in one sweep */
    int64_t scratch_size;
} Sweeps;

Sweeps plan_sweeps(const Machine *machine, Printer *printer, Traversal traversal);
/* The statements that depend on no axis. */
Strings print_invariants(const Sweeps *sweeps);
/* Gives `span` its `sweeps` and its closing `lines`. */
void describe_sweeps(const Sweeps *sweeps, Run run, Record *span);

typedef void SpanBody(const void *state, Run run, Record *span);

/* Gives `parent` the `loops` for `axes` from the `first`, and then the `spans` of the vector axis
 * if that is among them, or else one plain span. The axis `cut`, unless that is -1, runs only
 * from `start` to `stop`. */
void describe_loops(const Sweeps *sweeps, AxisList axes, int first, int cut, Run around,
                    Record *parent, SpanBody *body, const void *state);

#endif
