#ifndef NNCC_PLAN_LOWER_SCHEDULE_H
#define NNCC_PLAN_LOWER_SCHEDULE_H

#include "plan/lower/choose.h"

/* Rebuilds a convolution or a matrix product by the schedule that is chosen. Packing is more
 * graph, a view that is stored, so it happens at whichever stage its operand is known. */
Node *schedule_product(Layouts *layouts, const Chooser *chooser, const Node *node);

#endif
