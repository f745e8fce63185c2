/* Convolutions in all directions and matrix products are one thing to a target: a sum, over some
 * axes of an index space, of the product of two tensors that are read at affine positions. Terms
 * that fall outside either tensor are left out. */
#ifndef NNCC_PLAN_CONTRACTION_H
#define NNCC_PLAN_CONTRACTION_H

#include "graph/view.h"

typedef struct {
    Node *node;
    Coordinates at;
} Factor;

typedef struct {
    Shape shape;
    Axes summed;       /* to be visited in order, the first outermost */
    Axes vectorizable; /* where neighbours share all their bounds */
    Axes batch;        /* those whose size should not decide how weights are packed */
    Coordinates result;
    Factor factor[2];
} Contraction;

typedef LIST(Contraction) Contractions;

/* The parts write different elements and cover the result. They have the same axes, and there are
 * several only for a strided data gradient: one for each phase, so that no zero is multiplied. */
Contractions contractions_of(Context *context, const Node *node);

/* The axes that a factor varies along, whatever their size. */
Axes axes_of(const Factor *factor);
/* The first of the factor's own axes that moves with `axis`, which must be one of those. */
int own_axis(const Factor *factor, int axis);

/* Whether the contraction reaches outside the factor along that one of its own axes. */
bool is_padded(const Contraction *contraction, const Factor *factor, int own);

/* Makes part of the sum parallel, so that each result sums about `terms` products. The result
 * gains a first axis of partial sums, whose size is returned. */
Size split_sum(Contraction *contraction, int64_t terms);

/* An address in the factor's own coordinates, restated in the contraction's. */
static inline Affine through_factor(const Affine *address, const Factor *factor) {
    return substitute(address, factor->at.of, factor->node->shape.rank);
}

#endif
