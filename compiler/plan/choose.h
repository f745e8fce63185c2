/* Which of a target's schedules is used. In each ranking that one comes first. */
#ifndef NNCC_PLAN_CHOOSE_H
#define NNCC_PLAN_CHOOSE_H

#include "plan/layout.h"
#include "plan/plan.h"

/* The plan's target, such that `ranked_schedules` obeys `preferences` and adds to its choices. */
const Target *choosing_target(Graph *graph, Nodes roots, Plan *plan,
                              const Preferences *preferences);

/* For a convolution or a matrix product, which is the sum of `parts`. `target` must be a choosing
 * one. The nodes that are made next, until the graph's layer changes, count as the product's. */
Schedules ranked_schedules(Layouts *layouts, const Target *target, const Node *node,
                           Contractions parts);
/* Tells each step that was built from those nodes which product it serves. */
void claim_steps(Context *context, const Plan *plan);

/* For the steps that have no product. */
void rank_step_schedules(Context *context, Plan *plan, const Preferences *preferences);

#endif
