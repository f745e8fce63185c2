/* What depends on constants alone is worked out by the evaluator, so cross-compiling needs no run.
 */
#include <string.h>

#include "graph/build.h"
#include "graph/evaluate.h"
#include "plan/simplify/simplify.h"

/* So many elements may be built in, and so many looked at, whatever they came from. */
enum { SMALL_RESULT = 1 << 14, SMALL_OPERAND = 1 << 20, GROWTH = 64 };

static int64_t data_behind(const Node *node) {
    if (node->primitive == VIEW) node = node->input[0];
    return node->primitive == CONSTANT ? count_of(node->shape) : 0;
}

bool too_large_to_fold(const Node *node) {
    int64_t data = data_behind(node), largest = 0;
    for (int i = 0; i < node->input_count; i++) {
        data += data_behind(node->input[i]);
        largest = larger(largest, count_of(node->input[i]->shape));
    }
    return count_of(node->shape) > larger(SMALL_RESULT, GROWTH * data) ||
           largest > larger(SMALL_OPERAND, GROWTH * data);
}

Node *evaluated(Graph *graph, Node *node) {
    const void *bytes = evaluate(graph, single(&node), NULL).results[0];
    return constant(graph, working_type(node->dtype), node->shape, bytes);
}

Node *fold_constant(Graph *graph, Node *model) {
    if (too_large_to_fold(model)) {
        model->stage = STAGE_CALL;
        return NULL;
    }
    model->id = graph->node_count++; /* The evaluator goes by number. */
    Node *result = evaluated(graph, model);
    const char *bytes = result->bytes;
    const size_t size = (size_t)dtypes[result->dtype].size;
    if (memcmp(bytes, bytes + size, (size_t)(count_of(result->shape) - 1) * size) != 0)
        return result;
    return literal(graph, result->dtype, result->shape, read_number(bytes, 0, result->dtype));
}
