/* The planner: from a kernel's graph to the steps of its `pack` and of its call. */
#ifndef NNCC_PLAN_PLAN_H
#define NNCC_PLAN_PLAN_H

#include "plan/nest.h"

enum { BUFFER_ALIGNMENT = 64 };

typedef enum { FAULT_NONE, FAULT_INDEX, FAULT_NOT_FINITE } Fault;

typedef LIST(const Layer *) Layers;

typedef struct {
    Nest nest;
    const Loop *loop; /* the steps of a loop are consecutive, and repeat together */
    /* A step with a fault only reads the one flag in its nest, and ends the call if that is set. */
    Fault fault;
    Layers layers;       /* that it computes, in whole or in part */
    Schedules schedules; /* the one in use, and then the cheapest first */
} Step;

typedef LIST(Step) Steps;

typedef struct Plan {
    const Kernel *kernel;
    Steps pack, call;
    int64_t workspace_size, packed_size; /* in bytes, from an aligned start */
    struct Plan *fallback;               /* the same kernel, for the target's fallback */
} Plan;

typedef struct {
    const Target *target;
    bool check_finite;
} PlanOptions;

Plan *make_plan(Graph *graph, const Kernel *kernel, PlanOptions options);

/* For one run of the step. */
double step_operations(const Step *step);
double step_bytes(Context *context, Step *step);

#endif
