#include "plan/byte_table.h"

#include "graph/build.h"
#include "graph/evaluate_constant.h"
#include "graph/ranged.h"
#include "graph/view.h"
#include "plan/simplify/simplify.h"

enum { MOST_CHANNELS = 4, MOST_NODES = 64 };

typedef struct {
    Graph *graph;
    Shape whole, table;
    Coordinates row; /* an element of the whole for each row of the table */
    Axes channels;
    Node *bytes;
    int visits;
} Tabulator;

static bool is_input(const Node *node) {
    while (node->primitive == VIEW || node->primitive == ALIAS || node->primitive == RESHAPE)
        node = node->input[0];
    return node->primitive == ARGUMENT;
}

static Node *every_byte(const Tabulator *tabulator, Dtype dtype) {
    Graph *graph = tabulator->graph;
    Node *values = iota(graph, I32, (Shape){2, {1, BYTE_VALUES}});
    values = cast(graph, by_value(graph, F_ADD, values, (double)dtypes[dtype].low), dtype);
    return broadcast(graph, values, tabulator->table);
}

/* The table of `node`, which the whole reads at these coordinates; or null. */
static Node *table_of(Tabulator *tabulator, Node *node, Coordinates at) {
    Graph *graph = tabulator->graph;
    if (++tabulator->visits > MOST_NODES) return NULL;
    if (node->stage < STAGE_CALL) {
        Node *known = as_literal(graph, view(graph, node, tabulator->whole, at.of));
        if (long_axes(known->shape) & ~uniform_axes(known) & ~tabulator->channels) return NULL;
        return view(graph, known, tabulator->table, tabulator->row.of);
    }
    if (is_byte(node->dtype) && is_input(node)) {
        Node *bytes = view(graph, node, tabulator->whole, at.of);
        if (tabulator->bytes && tabulator->bytes != bytes) return NULL;
        tabulator->bytes = bytes;
        return every_byte(tabulator, node->dtype);
    }
    if (node->primitive == VIEW && !padded_axes(node) && !has_shift(node)) {
        Coordinates inner;
        for (int axis = 0; axis < node->input[0]->shape.rank; axis++)
            inner.of[axis] = substitute(&node->coordinates[axis], at.of, node->shape.rank);
        return table_of(tabulator, node->input[0], inner);
    }
    if (node->primitive != POINTWISE) return NULL;
    Node *inputs[3];
    for (int i = 0; i < node->input_count; i++)
        if (!(inputs[i] = table_of(tabulator, node->input[i], at))) return NULL;
    return add_node(graph, (Node){POINTWISE, node->dtype, tabulator->table, inputs,
                                  node->input_count, .function = node->function});
}

ByteTable tabulate(Graph *graph, Node *x, int channels) {
    Tabulator tabulator = {graph, x->shape, .table = {2, {1, BYTE_VALUES}}};
    if (channels >= 0 && x->shape.size[channels] <= MOST_CHANNELS && !x->shape.extent[channels]) {
        tabulator.channels = axis_bit(channels);
        tabulator.table.size[0] = x->shape.size[channels];
        tabulator.row.of[channels] = variable(0);
    }
    Node *table = table_of(&tabulator, x, same_coordinates());
    if (!table || !tabulator.bytes) return (ByteTable){0};
    if (has_axis(uniform_axes(table), 0)) table = slice(graph, table, 0, 0, 1, 1);
    return (ByteTable){tabulator.bytes, table};
}

static bool counts_up(void *state, const Number *values, int count) {
    int64_t *next = state;
    for (int i = 0; i < count; i++)
        if (values[i].whole != (*next)++) return false;
    return true;
}

bool keeps_bytes(ByteTable conversion) {
    const Node *table = conversion.table;
    int64_t next = table ? dtypes[table->dtype].low : 0;
    return table && table->stage == STAGE_BUILD && is_elementwise(table) &&
           read_elements(table, counts_up, &next);
}
