#include "trial/reference.h"

#include <math.h>

#include "graph/evaluate.h"
#include "graph/quantization.h"
#include "trial/random.h"

Reference call_reference(Graph *graph, const Kernel *kernel, Tensors given) {
    const Evaluation evaluation = evaluate(graph, kernel->outputs, given);
    Tensors results = new_tensors(graph->context, kernel);
    for (int i = 0; i < kernel->outputs.count; i++)
        results[kernel->outputs.items[i]->argument->position] = evaluation.results[i];
    return (Reference){results, evaluation.bad_index ? evaluation.bad_index->layer : NULL};
}

Tensors results_of(Context *context, Reference reference) {
    if (reference.bad_index)
        fail(context, reference.bad_index->location, "%s: %s", reference.bad_index->operation,
             nncc_status_text(NNCC_ERROR_INDEX));
    return reference.results;
}

/* Integers shrink until they are valid as indices. 0 is valid wherever anything is. */
static Sample draw_in_range(Graph *graph, const Model *model, const Kernel *kernel, int64_t seed,
                            Positives positives, int *range) {
    static const Range ranges[] = {{-8, 7}, {0, 7}, {0, 2}, {0, 1}, {0, 0}};
    Context *context = graph->context;
    for (;; ++*range) {
        Tensors given = draw_given(
            context, model, kernel,
            (Recipe){positives, ranges[*range], !*range && is_quantized(graph, kernel)}, seed);
        const Reference reference = call_reference(graph, kernel, given);
        if (reference.bad_index && *range + 1 < COUNT_OF(ranges)) continue;

        Sample sample = {given, .wanted = results_of(context, reference)};
        EACH (output, kernel->outputs) {
            const Argument *argument = (*output)->argument;
            sample.not_finite += count_not_finite(argument, sample.wanted[argument->position]);
        }
        return sample;
    }
}

/* A NaN matches any other, which proves little, so the data with the fewest is best. */
Sample draw_sample(Graph *graph, const Model *model, const Kernel *kernel, int64_t seed) {
    int range = 0;
    Sample best = draw_in_range(graph, model, kernel, seed, POSITIVE_NONE, &range);
    for (Positives next = POSITIVE_VECTORS; next <= POSITIVE_ALL && best.not_finite; next++) {
        const Sample sample = draw_in_range(graph, model, kernel, seed, next, &range);
        if (sample.not_finite < best.not_finite) best = sample;
    }
    return best;
}

Distance *find_spreads(Graph *graph, const Kernel *kernel, Sample sample, double share) {
    const Nodes nodes = reachable(graph, kernel->outputs, 0);
    bool quantizes = false;
    EACH (node, nodes) quantizes |= (*node)->function == F_QUANTIZE && (*node)->stage == STAGE_CALL;
    if (!quantizes) return NULL;
    Distance *spreads = NEW_ARRAY(graph->context, Distance, kernel->outputs.count);
    for (int sign = -1; sign <= 1; sign += 2) {
        const Evaluation nudged =
            evaluate_nudged(graph, kernel->outputs, sample.given, sign * share);
        for (int i = 0; i < kernel->outputs.count; i++) {
            const Argument *output = kernel->outputs.items[i]->argument;
            const Distance own =
                distance_between(output, nudged.results[i], sample.wanted[output->position]);
            spreads[i] = (Distance){fmax(spreads[i].largest, own.largest),
                                    fmax(spreads[i].typical, own.typical)};
        }
    }
    return spreads;
}
