/* The ways to rebuild a product in nodes that steps are made from, once its schedule is chosen.
 * That is the first of `schedules`, and `node` is the convolution or matrix product that it
 * replaces. */
#ifndef NNCC_PLAN_LOWER_PRODUCT_H
#define NNCC_PLAN_LOWER_PRODUCT_H

#include "plan/layout.h"

Dtype stored_type(const Node *node, const Schedule *schedule);
/* The factor in memory, with neighbours along `axis` adjacent if there are panels. */
Memory contiguous_along(Layouts *layouts, const Factor *factor, int axis, const Schedule *schedule,
                        Dtype dtype);
/* Copies a factor into the order in which tiles read it: [outer axes, panel, summed axes, lane].
 * The summed axes in `last` go after the others. */
Memory in_panels(Layouts *layouts, const Contraction *part, const Factor *factor,
                 const Schedule *schedule, Dtype dtype, Axes last);

/* The result has `shape`. */
Node *as_tiles(Layouts *layouts, const Node *node, Shape shape, Contractions parts,
               Schedules schedules);
Node *as_reduction(Layouts *layouts, const Node *node, const Contraction *contraction);
/* product_winograd.c */
Node *as_winograd(Layouts *layouts, const Node *node, const Contraction *contraction,
                  Schedules schedules);
Node *as_winograd_gradient(Layouts *layouts, const Node *node, const Contraction *contraction,
                           Schedules schedules);

#endif
