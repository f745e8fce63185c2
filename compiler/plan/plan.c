#include "plan/plan.h"

#include "plan/fuse/fusion.h"
#include "plan/lower/choose.h"
#include "plan/passes.h"

static Plan *make_plan(Graph *graph, const Kernel *kernel, const Target *target,
                       PlanOptions options) {
    Context *context = graph->context;
    Plan *plan = NEW(context, Plan);
    *plan = (Plan){.kernel = kernel, .target = target, .checks_finite = options.check_finite};
    Nodes roots =
        simplify_graph(graph, target, options.preferences.optimizes_size, kernel->outputs);
    make_updates_sparse(graph, roots);
    roots = find_attention(graph, target, kernel->allows_tf32, roots);
    roots = unroll_loops(graph, fold_scales(graph, roots));
    roots = split_into_bands(graph, roots, options.bands, plan);
    const Chooser chooser = start_choosing(graph, roots, plan, &options.preferences);
    roots = lower(graph, roots, &chooser);

    Fusion fusion = fuse(graph, target, roots);
    place_values(&fusion);
    plan->pack = build_steps(&fusion, STAGE_PACK);
    plan->call = build_steps(&fusion, STAGE_CALL);
    /* A finite check reads back every tensor, so none can be left out. */
    if (!options.check_finite) fold_pooling(context, target, &plan->call);
    EACH (step, plan->pack) merge_axes(context, &step->nest);
    EACH (step, plan->call) merge_axes(context, &step->nest);
    claim_steps(context, plan);

    hoist_copies(context, plan->call);
    resolve_updates(context, &plan->call);
    if (options.check_finite) {
        add_finite_checks(context, target, &plan->pack, STAGE_PACK);
        add_finite_checks(context, target, &plan->call, STAGE_CALL);
    }
    rank_step_schedules(context, plan, &options.preferences);
    allocate_buffers(context, plan);
    return plan;
}

Variants make_plans(Graph *graph, const Kernel *kernel, PlanOptions options) {
    Variants variants = {0};
    EACH (target, options.targets)
        PUSH(graph->context, variants, make_plan(graph, kernel, *target, options));
    return variants;
}

void note_layer(Context *context, Layers *layers, const Layer *layer) {
    EACH (other, *layers)
        if (*other == layer) return;
    PUSH(context, *layers, layer);
}
