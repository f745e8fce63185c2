/* What a nest with no product does at one position of its outer axes: a pass over the inner axes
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
    Printer *printer;
    Traversal traversal;
    int count;
    uint8_t *outside; /* for each term, its Use outside the passes */
    uint8_t **inside; /* and in each pass */
    int *kept_after;  /* the pass after which a term is read from scratch, or -1 */
    int64_t *kept_at; /* and where, in bytes */
    int64_t turns;    /* of the innermost loop, in one pass */
    int64_t scratch_size;
} Passes;

Passes plan_passes(Printer *printer, Traversal traversal);
/* The statements that depend on no axis. */
Strings print_invariants(const Passes *passes);
/* Gives `span` its `passes` and its closing `lines`. */
void describe_passes(const Passes *passes, Run run, Record *span);

typedef void SpanBody(const void *state, Run run, Record *span);

/* Gives `parent` the `loops` for `axes` from the `first`, and then the `spans` of the vector axis
 * if that is among them, or else one plain span. The axis `cut`, unless that is -1, runs only
 * from `start` to `stop`. */
void describe_loops(const Passes *passes, AxisList axes, int first, int cut, Run around,
                    Record *parent, SpanBody *body, const void *state);

#endif
