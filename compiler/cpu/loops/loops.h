/* The general kernel, for any nest with no product, in any types and with any strides.
 *
 *     for each position along the outer axes, the vector axis last:    units are runs of these
 *         for each round of reductions:
 *             sweep the reduced axes, adding to that round's accumulators
 *         write the results, in one more sweep if they vary along the reduced axes */
#ifndef NNCC_CPU_LOOPS_LOOPS_H
#define NNCC_CPU_LOOPS_LOOPS_H

#include "cpu/pricing.h"

/* traversal.c */

typedef struct {
    int count, items[MAX_RANK];
} AxisList;

typedef struct {
    int lanes, vector_axis;  /* 1 and -1 for scalar code */
    int copies;              /* vectors in each iteration of the innermost loop */
    AxisList outer, reduced; /* outermost first, with the vector axis last in its list */
    /* Whether some tensor is strided along the vector axis, and contiguous along the next outer
     * one. Each short stretch of the vector axis then goes along all of that one, to use whole
     * lines. */
    bool transposes;
    double cycles;
} Traversal;

bool can_vectorize(const Nest *nest, int axis);

Traversal choose_traversal(Context *context, const Isa *isa, Nest *nest);

/* sweeps.c */

/* A stretch of the vector axis: a loop of whole runs, or the one shorter run that ends it. A
 * ranged axis ends in a loop of single vectors instead, which have LANES_LEFT. */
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
/* Gives `span` its `sweeps` and its closing `statements`. */
void describe_sweeps(const Sweeps *sweeps, Run run, Record *span);

typedef void SpanBody(const void *state, Run run, Record *span);

/* Gives `parent` the `loops` for `axes` from the `first`, and then the `spans` of the vector axis
 * if that is among them, or else one plain span. The axis `cut`, unless that is -1, runs only
 * from `start` to `stop`. */
void describe_loops(const Sweeps *sweeps, AxisList axes, int first, int cut, Run around,
                    Record *parent, SpanBody *body, const void *state);

/* routine.c */
Routine plan_loops(Context *context, const Isa *isa, Nest *nest);
/* transposition.c: takes a map that reads along one axis and writes along another. Returns whether
 * this nest is one. */
bool plan_transposition(Context *context, const Isa *isa, Nest *nest, Routine *routine);

/* price.c */

/* Offers a product as an ordinary sum, for where tiles have nothing to reuse or would need the
 * image transposed. It adds that cost to the other schedules, so it must come last. */
void offer_sums(Pricing *pricing);
/* As in a Target. */
int64_t count_slabs(const Target *target, Reduction reduction);
bool cuts_edges(const Target *target, const Nest *nest, int axis);

#endif
