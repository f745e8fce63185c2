#include "plan/lower/schedule.h"

#include "plan/lower/product.h"

static void arrange_in_runs(Layouts *layouts, Contraction *part, const Schedule *schedule,
                            Dtype dtype) {
    part->shape.size[schedule->run_axis] = schedule->run_length;
    for (int i = 0; i < 2; i++) {
        Factor *factor = &part->factor[i];
        Shape shape = factor->node->shape;
        const int own = own_axis(factor, schedule->run_axis);
        shape.size[own] = schedule->run_length;
        factor->node = view(layouts->graph, factor->node, shape, same_coordinates().of);
        if (i != schedule->right)
            factor->node =
                stored_in_type(layouts, factor->node, with_innermost(shape, own), dtype).base;
    }
}

Node *schedule_product(Layouts *layouts, const Chooser *chooser, const Node *node) {
    Graph *graph = layouts->graph;
    const Contractions parts = contractions_of(graph->context, node);
    const Schedules schedules = ranked_schedules(layouts, chooser, node, parts);
    const Schedule *best = &schedules.items[0];
    if (best->kind == SCHEDULE_REDUCTION) return as_reduction(layouts, node, &parts.items[0]);
    if (best->kind == SCHEDULE_WINOGRAD)
        return (best->by_filter ? as_winograd_gradient : as_winograd)(layouts, node,
                                                                      &parts.items[0], schedules);
    if (best->group_size) join_groups(&parts.items[0], best->vector_axis);
    EACH (part, parts)
        if (best->run_length) arrange_in_runs(layouts, part, best, stored_type(node, best));
    return as_tiles(layouts, node, node->shape, parts, schedules);
}
