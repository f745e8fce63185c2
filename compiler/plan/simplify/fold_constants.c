/* What depends on constants alone is worked out by the evaluator, so cross-compiling needs no run.
 */
#include "graph/build.h"
#include "graph/evaluate.h"
#include "graph/evaluate_constant.h"
#include "graph/view.h"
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

/* The first element, once there is one. */
typedef struct {
    bool is_set;
    Number value;
} First;

static bool equal_first(void *state, const Number *values, int count) {
    First *first = state;
    if (!first->is_set) *first = (First){true, values[0]};
    while (count && values[count - 1].whole == first->value.whole) count--;
    return !count;
}

Node *as_literal(Graph *graph, Node *node) {
    const Node *data = node->primitive == VIEW && !padded_axes(node) ? node->input[0] : node;
    First first = {0};
    if (data->primitive != CONSTANT || !read_elements(data, equal_first, &first)) return node;
    return literal(graph, node->dtype, node->shape, first.value);
}

Node *fold_constant(Graph *graph, Node *model) {
    if (too_large_to_fold(model)) {
        model->stage = STAGE_CALL;
        return NULL;
    }
    Node *node = duplicate(graph->context, model, sizeof *model);
    node->input = duplicate(graph->context, model->input, (size_t)model->input_count * sizeof node);
    node->id = graph->node_count++; /* The evaluator goes by number. */
    const Dtype dtype = working_type(node->dtype);
    Node *result = is_elementwise(node) ? elementwise_constant(graph, node, dtype)
                                        : constant(graph, dtype, node->shape,
                                                   evaluate(graph, single(&node), NULL).results[0]);
    First first = {0};
    if (!read_elements(result, equal_first, &first)) return result;
    return literal(graph, dtype, result->shape, first.value);
}
