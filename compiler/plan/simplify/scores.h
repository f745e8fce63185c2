/* Restates what lies between attention's first product and its softmax as a list of terms. Whatever
 * is made from positions becomes arithmetic on them, so that a causal mask needs no memory. */
#ifndef NNCC_PLAN_SIMPLIFY_SCORES_H
#define NNCC_PLAN_SIMPLIFY_SCORES_H

#include "plan/attention.h"
#include "plan/simplify/rewrite.h"

/* A node of the old graph, as it is read over some index space. */
typedef struct {
    const Node *node;
    Coordinates at;
} Seen;

/* What `seen` shows, under any views that have no padding. */
Seen under_views(Seen seen);
/* The same in the new graph, as a view of that shape. */
Node *rebuilt_view(const Rewrite *pass, Seen seen, Shape shape);

/* `path` leads from the scores down to the scaled product, and `at` gives the coordinates of all of
 * those in `shape`. Sets the score of `attention`, and adds to `inputs` the tensors that it reads.
 * Returns false if a kernel could not compute it. */
bool read_score(const Rewrite *pass, Nodes path, Shape shape, Coordinates at, Attention *attention,
                Nodes *inputs);

#endif
