#include "plan/lower/choose.h"

#include "plan/lower/product.h"
#include "plan/tuning/names.h"

/* Leaves only the candidates that match, unless there is none. What is fastest of these may not be
 * fastest of all, so the step gets another name. */
static bool narrow(Context *context, Choice *choice, const char *wanted) {
    Schedules kept = {0};
    EACH (schedule, choice->candidates)
        if (schedule_matches(context, schedule, wanted)) PUSH(context, kept, *schedule);
    if (!kept.count) return false;
    if (kept.count < choice->candidates.count)
        choice->step = format(context, "%s by %s", choice->step, wanted);
    choice->candidates = kept;
    return true;
}

static int find_candidate(Context *context, const Choice *choice, const char *name) {
    for (int i = 0; name && i < choice->candidates.count; i++)
        if (same_text(name_schedule(context, &choice->candidates.items[i]), name)) return i;
    return -1;
}

/* Settles the choice, and adds it to the plan. Returns `ranking` with the one taken in front. */
static Schedules decide(Context *context, Plan *plan, const Preferences *preferences,
                        Choice *choice, Schedules ranking) {
    choice->target = plan->target->tuning_name;
    choice->key = step_key(context, choice->target, choice->step);
    choice->entry = find_name(&preferences->entries, choice->key);
    const int tuned =
        find_candidate(context, choice, choice->entry ? choice->entry->schedule : NULL);
    const int pinned = find_candidate(context, choice, find_name(&preferences->pins, choice->key));
    choice->is_stale = choice->entry && tuned < 0;
    choice->taken = pinned >= 0 ? pinned : (int)larger(tuned, 0);
    PUSH(context, plan->choices, choice);

    Schedules schedules = {0};
    PUSH(context, schedules, choice->candidates.items[choice->taken]);
    const char *taken = name_schedule(context, schedules.items);
    EACH (schedule, ranking)
        if (!same_text(name_schedule(context, schedule), taken))
            PUSH(context, schedules, *schedule);
    return schedules;
}

/* Products */

static int stored_size(const Node *product, int side) {
    if (side && is_half(product->weight_type)) return dtypes[product->weight_type].size;
    return is_byte(product->input[side]->dtype) ? 1 : dtypes[F32].size;
}

static double weight_bytes(Graph *graph, Nodes roots) {
    const Nodes nodes = reachable(graph, roots, 0);
    double bytes = 0;
    EACH (entry, nodes) {
        const Node *node = *entry;
        if (node->primitive != CONV && node->primitive != CONV_DATA && node->primitive != MATMUL)
            continue;
        if (node->input[1]->primitive == NARROW)
            bytes += (double)count_of(node->input[1]->input[0]->shape);
        for (int i = 0; i < 2; i++)
            if (node->input[i]->stage < node->stage)
                bytes += (double)count_of(node->input[i]->shape) * stored_size(node, i);
    }
    return bytes;
}

Chooser start_choosing(Graph *graph, Nodes roots, Plan *plan, const Preferences *preferences) {
    return (Chooser){plan, preferences, weight_bytes(graph, roots)};
}

static Problem pose_problem(Layouts *layouts, const Chooser *chooser, const Node *node,
                            Contractions parts) {
    const Contraction *largest = &parts.items[0];
    EACH (part, parts)
        if (count_of(part->shape) > count_of(largest->shape)) largest = part;
    /* A check in `pack` would fail a table for the logarithm of a 0 that no frame holds. */
    const Stage tabulated = chooser->plan->checks_finite ? STAGE_BUILD : STAGE_PACK;
    Problem problem = {node,
                       largest,
                       working_type(node->dtype),
                       .may_split = parts.count == 1,
                       .may_round = chooser->plan->kernel->may_round,
                       .allows_tf32 = chooser->plan->kernel->allows_tf32 && node->dtype == F32,
                       .all_weights = chooser->all_weights,
                       .has_byte_table = has_byte_table(layouts->graph, node, tabulated)};
    for (int i = 0; i < 2; i++) {
        problem.strides[i] = natural_order(layouts, node->input[i]);
        problem.address[i] =
            address_of(largest->factor[i].at.of, problem.strides[i], node->input[i]->shape.rank);
    }
    return problem;
}

/* An algorithm that the spec names must apply, and one that the preferences name need not. */
static void obey_algorithm(const Graph *graph, const Chooser *chooser, const Node *node,
                           Choice *choice) {
    Context *context = graph->context;
    if (node->primitive == MATMUL || !node->convolution->algorithm) {
        const char *preferred = chooser->preferences->algorithm;
        choice->is_forced = preferred && narrow(context, choice, preferred);
        if (chooser->preferences->optimizes_size) narrow(context, choice, "direct");
        return;
    }
    const char *wanted = split_words(context, algorithm_names).items[node->convolution->algorithm];
    if (narrow(context, choice, wanted)) return;
    Text offered = {.context = context};
    EACH (schedule, choice->candidates)
        if (!has_word(text_string(&offered), schedule->algorithm))
            append_item(&offered, " ", "%s", schedule->algorithm);
    refuse(graph, "algorithm \"%s\" does not apply here, on %s\nthose that do are: %s", wanted,
           chooser->plan->target->name,
           join(context, split_words(context, text_string(&offered)), ", "));
}

Schedules ranked_schedules(Layouts *layouts, const Chooser *chooser, const Node *node,
                           Contractions parts) {
    Graph *graph = layouts->graph;
    Context *context = graph->context;
    Plan *plan = chooser->plan;
    const Problem problem = pose_problem(layouts, chooser, node, parts);
    const Schedules ranking = plan->target->schedules(plan->target, context, &problem);
    SORT(ranking, a, b, a.cycles < b.cycles);

    Choice *choice = NEW(context, Choice);
    *choice = (Choice){.step = format(context, "%s%s", name_product(layouts, node),
                                      problem.allows_tf32 ? " in tf32" : ""),
                       .candidates = ranking,
                       .layer = graph->layer,
                       .is_product = true,
                       .in_call = node->stage == STAGE_CALL};
    obey_algorithm(graph, chooser, node, choice);
    Layer *marked = duplicate(context, graph->layer, sizeof(Layer));
    marked->mark = plan->choices.count + 1; /* the place that `decide` gives it */
    graph->layer = marked;
    return decide(context, plan, chooser->preferences, choice, ranking);
}

static void claim_step(Context *context, const Plan *plan, Step *step) {
    Layers layers = {0};
    EACH (layer, step->layers) {
        const Choice *choice = (*layer)->mark ? plan->choices.items[(*layer)->mark - 1] : NULL;
        /* A later product may begin in this step's epilogue. */
        if (!step->product_choice) step->product_choice = choice;
        note_layer(context, &layers, choice ? choice->layer : *layer);
    }
    step->layers = layers;
}

void claim_steps(Context *context, const Plan *plan) {
    EACH (step, plan->pack) claim_step(context, plan, step);
    EACH (step, plan->call) claim_step(context, plan, step);
}

/* Other steps */

static void rank_step(Context *context, Plan *plan, const Preferences *preferences, Step *step,
                      bool in_call) {
    if (step->fault || step->nest.product || !plan->target->step_schedules) return;
    const Schedules ranking = plan->target->step_schedules(plan->target, context, &step->nest);
    SORT(ranking, a, b, a.cycles < b.cycles);
    Choice *choice = NEW(context, Choice);
    *choice = (Choice){.step = name_nest(context, &step->nest),
                       .candidates = ranking,
                       .layer = step->layers.count ? step->layers.items[0] : NULL,
                       .in_call = in_call};
    choice->is_forced = preferences->algorithm && narrow(context, choice, preferences->algorithm);
    step->schedules = decide(context, plan, preferences, choice, ranking);
    step->loops_choice = choice;
}

void rank_step_schedules(Context *context, Plan *plan, const Preferences *preferences) {
    EACH (step, plan->pack) rank_step(context, plan, preferences, step, false);
    EACH (step, plan->call) rank_step(context, plan, preferences, step, true);
}
