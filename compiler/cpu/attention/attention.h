/* The kernel for fused attention, which plan/attention.h defines. No score is kept for long:
 *
 *     for each head, and each block of queries:                     (one unit of work)
 *         for each block of keys, less those at its end whose weights are sure to be 0:
 *             scores = keys x queries                               with the queries in the lanes
 *             raise each query's highest score, and scale down what it has summed so far
 *             totals += exp(scores - highest) x values
 *         pass each query's totals, over the sum of its weights, through the epilogue
 *
 * Both products are the dense kernel's, and the softmax needs no step across lanes. A few queries
 * would leave most lanes empty, so each of those goes through the same loop alone, with the keys
 * in the lanes. That form leaves out every value whose weight is 0. So it also takes over a query
 * whose totals are not finite, as they would be if a hidden key held a NaN. */
#ifndef NNCC_CPU_ATTENTION_ATTENTION_H
#define NNCC_CPU_ATTENTION_ATTENTION_H

#include "cpu/dense/dense.h"
#include "emit/score.h"

/* A schedule's detail. */
typedef struct {
    const Attention *attention;
    int64_t queries, keys; /* in a block */
    int64_t few;           /* the most queries that are better taken singly */
    int64_t value_panel;   /* of the second product */
} AttentionBlocks;

/* price.c: a Target's `attention`. */
Schedule attention_schedule(const Target *target, Context *context, const Node *node);

/* score.c */

/* Gives `record` the `statements` that take `t0` to the `score`, with vectors along `axis`. */
void describe_score(Printer *printer, const Attention *attention, int axis, Record *record);
/* Gives `record` the `statements` that load a vector of a factor along `axis`, and its `name`. */
void describe_load(Printer *printer, Access access, int axis, Record *record);

/* routine.c */
extern const CpuMethod attention_method;

#endif
