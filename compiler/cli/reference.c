#include "cli/reference.h"

#include "graph/evaluate.h"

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
