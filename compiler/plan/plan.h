/* The planner: from a kernel's graph to the steps of its `pack` and of its call. */
#ifndef NNCC_PLAN_PLAN_H
#define NNCC_PLAN_PLAN_H

#include "base/text.h"
#include "plan/target.h"
#include "plan/tuning/file.h"

enum { BUFFER_ALIGNMENT = 64 };

typedef enum { FAULT_NONE, FAULT_INDEX, FAULT_NOT_FINITE } Fault;

typedef LIST(const Layer *) Layers;

/* Adds it, unless it is there. */
void note_layer(Context *context, Layers *layers, const Layer *layer);

/* Which images are made a band of rows at a time. See plan/bands/bands.h. */
typedef struct {
    int64_t least_bytes; /* those of this size or more; or 0 for none */
    int64_t height;      /* of a band, where the image has fewest rows */
} Bands;

/* What outweighs a target's estimates, the strongest first. All zeros is nothing. */
typedef struct {
    const char *algorithm; /* for `schedule_matches`, wherever a candidate does; or null */
    Names pins;            /* from a choice's key to a schedule's name */
    Names entries;         /* from a choice's key to a TuningEntry */
    bool optimizes_size;   /* whether to do without what trades size for speed */
} Preferences;

/* A product, or a step with none, that a target offered schedules for. */
typedef struct {
    const char *target, *step, *key; /* see plan/tuning/names.h, and `step_key` */
    Schedules candidates;            /* those that `algorithm` allows, the cheapest first */
    int taken;                       /* which of those */
    const TuningEntry *entry;        /* or null */
    bool is_stale;                   /* whether that names none of the candidates */
    bool is_forced;                  /* by the preferences' algorithm */
    bool in_call;                    /* as opposed to `pack` */
    bool is_product;
    const Layer *layer; /* may be null for a step with no product */
} Choice;

static inline bool is_worth_tuning(const Choice *choice) {
    return choice->in_call && choice->candidates.count > 1;
}

typedef struct {
    Nest nest;
    const Loop *loop; /* the steps of a loop are consecutive, and repeat together */
    /* A step with a fault only reads the one flag in its nest, and ends the call if that is set. */
    Fault fault;
    Layers layers;       /* that it computes, in whole or in part */
    Schedules schedules; /* the one in use, and then the cheapest first */
    const char *summary; /* of the routine that a back end printed for it; or null */
    /* The product that it computes, or copies or sums for; and its own. Either may be null. */
    const Choice *product_choice, *loops_choice;
} Step;

static inline bool step_serves(const Step *step, const Choice *choice) {
    return step->product_choice == choice || step->loops_choice == choice;
}

/* Whether the step is the reduction that a product was lowered to, if its schedule has no tiles. */
static inline bool is_plain_sum(const Step *step) {
    const Choice *choice = step->product_choice;
    return choice && step->nest.reduced &&
           same_text(choice->candidates.items[choice->taken].method->kind, "reduction");
}

typedef LIST(Step) Steps;

typedef struct {
    const Kernel *kernel;
    const Target *target;
    bool checks_finite;
    Steps pack, call;
    LIST(const Choice *) choices;        /* the products first, in order */
    int64_t workspace_size, packed_size; /* in bytes, from an aligned start */
    int64_t live_peak;                   /* the most bytes of workspace that any step has in use */
    int64_t largest_whole_image;         /* in bytes, of those that were too small for `Bands` */
} Plan;

/* The plans of one kernel, one for each of a library's targets. */
typedef LIST(Plan *) Variants;

typedef struct {
    Targets targets;
    bool check_finite;
    Preferences preferences;
    Bands bands;
} PlanOptions;

Variants make_plans(Graph *graph, const Kernel *kernel, PlanOptions options);

#endif
