#include "plan/choose.h"

#include "base/text.h"
#include "plan/winograd.h"

static void sort_by_cost(Schedules schedules) {
    for (int i = 1; i < schedules.count; i++) /* stable, so that ties fall alike everywhere */
        for (Schedule *at = &schedules.items[i]; at > schedules.items && at->cycles < at[-1].cycles;
             at--) {
            const Schedule cheaper = *at;
            *at = at[-1];
            at[-1] = cheaper;
        }
}

/* Brings forward the cheapest schedule of the algorithm that the spec asks for, if it does. */
static void obey_algorithm(const Graph *graph, const Target *target, const Node *node,
                           Schedules schedules) {
    if (node->primitive == MATMUL || !node->convolution->algorithm) return;
    const char *wanted =
        split_words(graph->context, algorithm_names).items[node->convolution->algorithm];
    EACH (schedule, schedules) {
        if (!starts_with(schedule->algorithm, wanted)) continue;
        const Schedule chosen = *schedule;
        for (; schedule > schedules.items; schedule--) *schedule = schedule[-1];
        *schedule = chosen;
        return;
    }
    refuse(graph,
           "algorithm \"%s\" does not apply here, on %s\n"
           "it takes a 3x3 window with stride 1, dilation 1 and one group, not in f64, forward or "
           "by data, on avx2 or avx512; nncc inspect lists the algorithms that do apply",
           wanted, target->name);
}

Schedules ranked_schedules(Layouts *layouts, const Target *target, const Node *node,
                           Contractions parts) {
    /* One schedule serves all the parts, so the largest decides. */
    const Contraction *largest = &parts.items[0];
    EACH (part, parts)
        if (count_of(part->shape) > count_of(largest->shape)) largest = part;
    Problem problem = {largest,
                       working_type(node->dtype),
                       .may_reduce = node->primitive == MATMUL,
                       .may_split = parts.count == 1,
                       .may_transform = winograd_applies(node),
                       .label = node->dtype};
    for (int i = 0; i < 2; i++) {
        const Affine address = address_with(natural_order(layouts, node->input[i]));
        problem.address[i] = through_factor(&address, &largest->factor[i]);
    }
    Schedules schedules = target->schedules(target, layouts->graph->context, &problem);
    sort_by_cost(schedules);
    obey_algorithm(layouts->graph, target, node, schedules);
    return schedules;
}

void rank_step_schedules(Context *context, const Target *target, Steps steps) {
    EACH (step, steps) {
        if (step->fault || step->nest.product || !target->step_schedules) continue;
        step->schedules = target->step_schedules(target, context, &step->nest);
        sort_by_cost(step->schedules);
    }
}
