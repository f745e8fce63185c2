/* The gradient of a gather is zero outside the rows that were read, so an update by it need touch
 * no others. Each row's shares are still summed first and in order, so it gets the same bits. */
#include "graph/build.h"
#include "graph/view.h"
#include "plan/passes.h"

enum { MOST_NODES = 64 };

/* A tensor that is zero outside some rows: pointwise work on scatters into zeros. */
typedef struct {
    Graph *graph;
    int axis, nodes;
    Nodes indices; /* of each scatter */
    Node *slots;   /* for each of those indices, a position among them that its duplicates share */
    Size used;     /* of `slots` */
} Sparse;

static bool is_sparse(Sparse *sparse, const Node *node) {
    if (++sparse->nodes > MOST_NODES) return false;
    if (node->primitive == SCATTER) {
        if (!sparse->indices.count) sparse->axis = node->axis;
        PUSH(sparse->graph->context, sparse->indices, node->input[1]);
        return node->axis == sparse->axis && is_literal(node->input[0], 0);
    }
    if (node->primitive != POINTWISE || !is_float(node->dtype)) return false;
    Number operands[3] = {0};
    for (int i = 0; i < node->input_count; i++) {
        const Node *input = node->input[i];
        const bool scales = node->function == F_MUL || (node->function == F_DIV && i == 1);
        if (input->primitive == LITERAL)
            operands[i] = input->number;
        else if (scales && !(long_axes(input->shape) & ~uniform_axes(input)))
            operands[i].real = 1; /* a rate that is given at run time */
        else if (!is_sparse(sparse, input))
            return false;
    }
    return apply_function(node->function, node->input[0]->dtype, node->dtype, operands).real == 0;
}

/* Duplicates are found by comparing every pair, or through a number for each row if that is less.
 */
static Node *find_slots(Graph *graph, Node *indices, int64_t rows) {
    const int64_t count = indices->shape.size[0];
    Node *order = iota(graph, I32, indices->shape);
    if (count * count > rows) {
        Node *table = literal(graph, I32, SHAPE(fixed(rows)), (Number){0});
        return cast(graph,
                    gather(graph, scatter(graph, F_NONE, table, indices, order, 0), indices, 0),
                    I64);
    }
    Node *same = binary(graph, F_EQUAL, insert_axis(graph, indices, 1), indices);
    Node *last = reduce(graph, F_MAX, where_else_zero(graph, same, order), axis_bit(1));
    return cast(graph, reshape(graph, last, indices->shape), I64);
}

/* `node` with a row for each slot. It meets the scatters in the order that `is_sparse` did. */
static Node *compact(Sparse *sparse, Node *node) {
    Graph *graph = sparse->graph;
    const Size rows = size_at(sparse->slots->shape, 0);
    if (node->primitive == SCATTER) {
        const Size count = size_at(node->input[1]->shape, 0);
        Node *slots = slice_by(graph, sparse->slots, 0, sparse->used, count, 1);
        sparse->used = size_add(sparse->used, count);
        return scatter(graph, node->function, compact(sparse, node->input[0]), slots,
                       node->input[2], node->axis);
    }
    if (node->primitive != POINTWISE) return slice_by(graph, node, sparse->axis, fixed(0), rows, 1);
    Node model = *node, *inputs[3];
    set_size(&model.shape, sparse->axis, rows);
    for (int i = 0; i < node->input_count; i++) inputs[i] = compact(sparse, node->input[i]);
    return with_inputs(graph, &model, inputs);
}

/* The inputs and the axis of a scatter that has the effect of `output`; or no inputs. */
static Node changed_rows(Graph *graph, const Node *output) {
    const Node *value = output->input[0], none = {0};
    if (output->primitive != OUTPUT || value->primitive != POINTWISE ||
        (value->function != F_SUB && value->function != F_ADD))
        return none;
    const int side = value->function == F_ADD && value->input[1]->primitive == ARGUMENT;
    Node *old = value->input[side], *change = value->input[1 - side];
    Sparse sparse = {.graph = graph};
    if (old->primitive != ARGUMENT || old->argument != output->argument ||
        !is_sparse(&sparse, change) || !sparse.indices.count)
        return none;
    graph->layer = value->layer;
    Node *indices = concat(graph, sparse.indices, 0);
    const int64_t rows = old->shape.size[sparse.axis];
    if (indices->shape.size[0] > smaller(rows / 2, INT32_MAX) || ranged_axes(old->shape))
        return none;
    sparse.slots = find_slots(graph, indices, rows);
    change = gather(graph, compact(&sparse, change), sparse.slots, sparse.axis);
    Node *values = binary(graph, value->function, gather(graph, old, indices, sparse.axis), change);
    Node **inputs = duplicate(graph->context, (Node *[]){old, indices, values}, sizeof(Node *[3]));
    return (Node){SCATTER, old->dtype, old->shape, inputs, 3, .axis = sparse.axis};
}

void make_updates_sparse(Graph *graph, Nodes roots) {
    Node *scatters = NEW_ARRAY(graph->context, Node, roots.count);
    for (int i = 0; i < roots.count; i++) scatters[i] = changed_rows(graph, roots.items[i]);
    /* They come last, since one table's gradient may read another's old rows. */
    for (int i = 0; i < roots.count; i++) {
        if (!scatters[i].input) continue;
        graph->layer = roots.items[i]->layer;
        Node *value = add_node(graph, scatters[i]);
        roots.items[i] = with_inputs(graph, roots.items[i], &value);
    }
}
