/* Which of a target's schedules is used. In each ranking that one comes first. */
#ifndef NNCC_PLAN_CHOOSE_H
#define NNCC_PLAN_CHOOSE_H

#include "plan/layout.h"
#include "plan/plan.h"

/* For a convolution or a matrix product, which is the sum of `parts`. */
Schedules ranked_schedules(Layouts *layouts, const Target *target, const Node *node,
                           Contractions parts);
/* For the steps that have no product. */
void rank_step_schedules(Context *context, const Target *target, Steps steps);

#endif
