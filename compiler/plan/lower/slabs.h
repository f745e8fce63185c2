/* A large reduction may be done in two steps. The first reduces slabs, and the second combines
 * their totals. The split depends on the shape and the target alone, so results do not depend on
 * the number of threads. */
#ifndef NNCC_PLAN_LOWER_SLABS_H
#define NNCC_PLAN_LOWER_SLABS_H

#include "plan/layout.h"

/* Gives the second step's node, or the REDUCE node itself if it stays whole. */
Node *split_reduction(Layouts *layouts, const Target *target, Node *node);

#endif
