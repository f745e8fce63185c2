#include "graph/tying.h"

#include <string.h>

#include "graph/evaluate_constant.h"
#include "graph/view.h"

/* The constant matrix that `node` is, in this or another type; or null. */
static Node *matrix_behind(Node *node) {
    while (node->primitive == POINTWISE && (node->function == F_CAST || node->function == F_RETYPE))
        node = node->input[0];
    return node->primitive == CONSTANT && node->shape.rank == 2 ? node : NULL;
}

static bool is_transpose_of(Context *context, const Node *matrix, const Node *table) {
    const int64_t rows = table->shape.size[0], columns = table->shape.size[1];
    if (matrix == table || matrix->dtype != table->dtype ||
        !same_shape(matrix->shape, (Shape){2, {columns, rows}}))
        return false;
    const char *by_column = constant_bytes(context, matrix),
               *by_row = constant_bytes(context, table);
    const int64_t size = dtypes[table->dtype].size;
    for (int64_t row = 0; row < rows; row++)
        for (int64_t column = 0; column < columns; column++)
            if (memcmp(by_row + (row * columns + column) * size,
                       by_column + (column * rows + row) * size, (size_t)size) != 0)
                return false;
    return true;
}

Nodes tie_weights(Graph *graph, Nodes roots) {
    Context *context = graph->context;
    const Nodes nodes = reachable(graph, roots, 0);
    Nodes tables = {0};
    EACH (node, nodes) {
        if ((*node)->primitive != GATHER || (*node)->axis) continue;
        Node *table = matrix_behind((*node)->input[0]);
        if (table) PUSH(context, tables, table);
    }
    /* By position. Null for a node that stays. */
    Node **rebuilt = NEW_ARRAY(context, Node *, nodes.count);
    EACH (node, nodes) {
        const Node *matrix = (*node)->primitive == MATMUL ? matrix_behind((*node)->input[1]) : NULL;
        if (!matrix) continue;
        Node **tied = &rebuilt[position_in(nodes, matrix)];
        graph->layer = matrix->layer;
        EACH (table, tables)
            if (!*tied && is_transpose_of(context, matrix, *table))
                *tied = swap_last_axes(graph, *table);
    }
    for (int position = 0; position < nodes.count; position++) {
        const Node *node = nodes.items[position];
        Node **inputs = NEW_ARRAY(context, Node *, node->input_count);
        bool has_changed = false;
        for (int i = 0; i < node->input_count; i++) {
            Node *input = rebuilt[position_in(nodes, node->input[i])];
            inputs[i] = input ? input : node->input[i];
            has_changed |= input != NULL;
        }
        graph->layer = node->layer;
        if (has_changed) rebuilt[position] = with_inputs(graph, node, inputs);
    }
    Nodes results = {0};
    EACH (root, roots) {
        Node *result = rebuilt[position_in(nodes, *root)];
        PUSH(context, results, result ? result : *root);
    }
    return results;
}
