/* The usual ways to lower a product, and the pieces that other methods build theirs from.
 *
 * A factor is rearranged for the kernel by ordinary view nodes, which are then stored. So the copy
 * runs as soon as that factor is known: at build time, in `pack`, or in the call. */
#ifndef NNCC_PLAN_LOWER_PRODUCT_H
#define NNCC_PLAN_LOWER_PRODUCT_H

#include "plan/layout.h"

/* Gives a PRODUCT node whose factors are arranged as the schedule says. If the right one is narrow,
 * its scales are the product's `extra`, and its zero points the first of its `masks`. */
Node *lower_to_tiles(Layouts *layouts, const Node *node, Contractions parts, Schedules schedules);
/* Whether the first input of a product in floats is converted bytes, whose table is known by that
 * stage. See plan/byte_table.h. */
bool has_byte_table(Graph *graph, const Node *product, Stage stage);
/* For a product that has such a table. Its left factor is the bytes, and the float for a byte is so
 * many elements on from `extra`. */
Node *lower_with_table(Layouts *layouts, const Node *node, Contractions parts, Schedules schedules);
/* Gives an ordinary sum of an ordinary multiplication. */
Node *lower_to_sum(Layouts *layouts, const Node *node, Contractions parts, Schedules schedules);

/* The nest that `lower_to_tiles` would lead to for one part, if the result were stored densely and
 * nothing were fused after it. It has no terms. A target prices schedules on it. */
Nest *sketch_nest(Context *context, const Problem *problem, Contraction part,
                  const Schedule *schedule);

/* The factor in memory, not in panels. The address is in the contraction's axes. */
Memory arrange_factor(Layouts *layouts, const Factor *factor, Arrangement arrangement);
/* The same in panels, in which the reduced axes in `last` go after the others. */
Memory copy_to_panels(Layouts *layouts, const Contraction *part, const Factor *factor,
                      const Schedule *schedule, Axes last);

#endif
