/* The GPU's answers to the planner's questions. See plan/target.h. */
#ifndef NNCC_CUDA_SCHEDULES_H
#define NNCC_CUDA_SCHEDULES_H

#include "plan/target.h"

Schedules cuda_schedules(const Target *target, Context *context, const Problem *problem);
Schedules cuda_step_schedules(const Target *target, Context *context, const Nest *nest);
int64_t cuda_count_slabs(const Target *target, Reduction reduction);
bool cuda_cuts_edges(const Target *target, const Nest *nest, int axis);

#endif
