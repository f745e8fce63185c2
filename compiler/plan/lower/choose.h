/* Which of a target's schedules is used. In each ranking that one comes first. */
#ifndef NNCC_PLAN_LOWER_CHOOSE_H
#define NNCC_PLAN_LOWER_CHOOSE_H

#include "plan/layout.h"
#include "plan/plan.h"

/* What a kernel's products are chosen by. Each choice is added to the plan. */
typedef struct {
    Plan *plan;
    const Preferences *preferences;
    double all_weights; /* as in a Problem */
} Chooser;

Chooser start_choosing(Graph *graph, Nodes roots, Plan *plan, const Preferences *preferences);

/* For a convolution or a matrix product, which is the sum of `parts`. The nodes that are made next,
 * until the graph's layer changes, count as the product's. */
Schedules ranked_schedules(Layouts *layouts, const Chooser *chooser, const Node *node,
                           Contractions parts);
/* Tells each step that was built from those nodes which product it serves. */
void claim_steps(Context *context, const Plan *plan);

/* For the steps that have no product. */
void rank_step_schedules(Context *context, Plan *plan, const Preferences *preferences);

#endif
