#include "plan/plan.h"

#include "plan/fuse/fusion.h"
#include "plan/lower/choose.h"
#include "plan/passes.h"

Plan *make_plan(Graph *graph, const Kernel *kernel, PlanOptions options) {
    Context *context = graph->context;
    Plan *plan = NEW(context, Plan);
    *plan = (Plan){.kernel = kernel, .target = options.target};
    Nodes roots = simplify_graph(graph, kernel->outputs);
    roots = fold_scales(graph, roots);
    const Chooser chooser = start_choosing(graph, roots, plan, &options.preferences);
    roots = lower(graph, roots, &chooser);

    Fusion fusion = fuse(graph, roots);
    place_values(&fusion);
    plan->pack = build_steps(&fusion, plan->target, STAGE_PACK);
    plan->call = build_steps(&fusion, plan->target, STAGE_CALL);
    /* A finite check reads back every tensor, so none can be left out. */
    if (!options.check_finite) fold_pooling(context, plan->target, &plan->call);
    EACH (step, plan->pack) merge_axes(context, &step->nest);
    EACH (step, plan->call) merge_axes(context, &step->nest);
    claim_steps(context, plan);

    resolve_updates(context, &plan->call);
    if (options.check_finite) {
        add_finite_checks(context, &plan->pack, STAGE_PACK);
        add_finite_checks(context, &plan->call, STAGE_CALL);
    }
    rank_step_schedules(context, plan, &options.preferences);
    allocate_buffers(context, plan);

    options.target = options.target->fallback;
    if (options.target) plan->fallback = make_plan(graph, kernel, options);
    return plan;
}

void note_layer(Context *context, Layers *layers, const Layer *layer) {
    EACH (other, *layers)
        if (*other == layer) return;
    PUSH(context, *layers, layer);
}

double step_operations(const Step *step) {
    const Nest *nest = &step->nest;
    double operations = nest->product ? 2 * (double)count_of(nest->shape) : 0;
    EACH (term, nest->terms) {
        if (term->kind == TERM_APPLY) operations += (double)count_over(nest->shape, term->varies);
        if (term->kind == TERM_REDUCE) operations += (double)count_of(nest->shape);
    }
    return operations;
}

double step_bytes(Context *context, Step *step) {
    const Accesses accesses = accesses_of(context, &step->nest);
    double bytes = 0;
    EACH (access, accesses) {
        const Buffer *buffer = (*access)->buffer;
        const int64_t touched =
            count_over(step->nest.shape, axes_in(&step->nest, &(*access)->address));
        const NestProduct *product = step->nest.product;
        if (product && *access == &product->taps) continue; /* only unusual data needs those */
        const bool is_packed = product && product->padded && *access == &product->right;
        bytes += (double)(is_packed ? buffer->count : smaller(touched, buffer->count)) *
                 dtypes[buffer->dtype].size;
    }
    return bytes;
}
