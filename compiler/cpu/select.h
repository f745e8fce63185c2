/* The one place that knows all the CPU's kernels. It answers the planner's questions, and picks the
 * kernel for each step. */
#ifndef NNCC_CPU_SELECT_H
#define NNCC_CPU_SELECT_H

#include "cpu/pricing.h"

const Target *new_cpu_target(Context *context, const Isa *isa);

Routine plan_routine(Context *context, const Isa *isa, Nest *nest);

#endif
