/* The evaluator: what each primitive means, as plainly as it can be said. Floats are doubles from
 * the arguments to the results, and are rounded only by casts. It is the `reference` target, and it
 * folds constants. */
#ifndef NNCC_GRAPH_EVALUATE_H
#define NNCC_GRAPH_EVALUATE_H

#include "graph/node.h"

typedef struct {
    void **results; /* for each root, dense and row-major; but for an OUTPUT, in its working type */
    const Node *bad_index; /* the first CHECK that failed, if any */
} Evaluation;

enum { LARGEST_EVALUATED = 1 << 24 };

/* The first tensor on the way to `roots` that has more elements than that, or null. */
const Node *too_large_to_evaluate(Graph *graph, Nodes roots);

/* `arguments` holds dense row-major tensors, by position. */
Evaluation evaluate(Graph *graph, Nodes roots, void *const *arguments);
/* The same, but each value is moved by about that share of its size before a call quantizes it.
 * That shows how far the results depend on which way the near ties round. */
Evaluation evaluate_nudged(Graph *graph, Nodes roots, void *const *arguments, double nudge);

#endif
