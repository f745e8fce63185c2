/* How much workspace plans take, and fitting one into --workspace-limit. Only a back end knows its
 * threads' scratch, so all of this generates code. Sizes are for a call on --threads. */
#ifndef NNCC_DRIVER_WORKSPACE_H
#define NNCC_DRIVER_WORKSPACE_H

#include "driver/pipeline.h"

int64_t workspace_bytes(const Options *options, KernelSizes sizes);

/* What one of the plans' choices takes for itself: its copies, partial sums and scratch. */
int64_t workspace_of_choice(Context *context, const Options *options, Variants variants,
                            const Choice *choice);

/* For a kernel that is over the limit: the best plans that are found to fit. Fails if none do, with
 * the least that would do. */
Variants fit_workspace(Graph *graph, const Options *options, Variants variants,
                       PlanOptions settings);

#endif
