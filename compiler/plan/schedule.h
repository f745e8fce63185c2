#ifndef NNCC_PLAN_SCHEDULE_H
#define NNCC_PLAN_SCHEDULE_H

#include "plan/layout.h"

/* Rebuilds a convolution or a matrix product by the target's cheapest schedule. Packing is more
 * graph, a view that is stored, so it happens at whichever stage its operand is known. */
Node *schedule_product(Layouts *layouts, const Target *target, const Node *node);

#endif
