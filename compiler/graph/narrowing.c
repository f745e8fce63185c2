#include "graph/narrowing.h"

#include <math.h>

#include "graph/build.h"
#include "graph/evaluate_constant.h"
#include "graph/quantization.h"
#include "graph/tying.h"
#include "graph/view.h"

enum { BLOCK = 32, FEWEST_WEIGHTS = 1024 };

/* In each block, the weight of the largest magnitude becomes the least integer, so that no step of
 * the range is wasted. A scale is therefore negative where that weight is positive. */
static Node *round_rows(Graph *graph, Node *rows, int bits) {
    const int64_t blocks = divide_up(rows->shape.size[1], BLOCK);
    Node *split = unflatten(graph, rows, 1, blocks, BLOCK);
    Node *low = reduce(graph, F_MIN, split, axis_bit(2)),
         *high = reduce(graph, F_MAX, split, axis_bit(2));
    Node *extreme = where(graph, binary(graph, F_LESS, high, unary(graph, F_NEG, low)), low, high);
    Node *scale =
        cast(graph, by_value(graph, F_DIV, pick(graph, extreme, 2, 0), -(1 << (bits - 1))), F32);
    scale = where(graph, by_value(graph, F_EQUAL, scale, 0), like(graph, scale, 1), scale);
    const Quantization by = {scale, literal(graph, I8, scale->shape, (Number){0}), 1, BLOCK};
    return dequantize(graph, quantize(graph, rows, by, bits), by);
}

/* How far `round_constant` has come. */
typedef struct {
    int64_t row_length, column;
    float least, block[BLOCK], *scales;
    int8_t *integers;
} Rounder;

static void round_block(Rounder *rounder, int count) {
    float low = 0, high = 0;
    for (int i = 0; i < count; i++) {
        low = rounder->block[i] < low ? rounder->block[i] : low;
        high = rounder->block[i] > high ? rounder->block[i] : high;
    }
    float scale = (high < -low ? low : high) / rounder->least;
    if (scale == 0) scale = 1;
    *rounder->scales++ = scale;
    for (int i = 0; i < count; i++) {
        const int64_t steps = lrintf(rounder->block[i] / scale), least = (int64_t)rounder->least;
        *rounder->integers++ = (int8_t)larger(least, smaller(steps, -least - 1));
    }
}

static bool round_values(void *state, const Number *values, int count) {
    Rounder *rounder = state;
    for (int i = 0; i < count; i++) {
        const int place = (int)(rounder->column++ % BLOCK);
        rounder->block[place] = (float)values[i].real;
        if (rounder->column == rounder->row_length) rounder->column = 0;
        if (rounder->column % BLOCK == 0) round_block(rounder, place + 1);
    }
    return true;
}

/* What `round_rows` gives, in one pass. To fold that would take minutes for a language model. */
static Node *round_constant(Graph *graph, const Node *rows, int bits) {
    const Shape blocks = {2, {rows->shape.size[0], divide_up(rows->shape.size[1], BLOCK)}};
    float *scales = NEW_ARRAY(graph->context, float, count_of(blocks));
    int8_t *integers = NEW_ARRAY(graph->context, int8_t, count_of(rows->shape));
    Rounder rounder = {rows->shape.size[1], .least = (float)-(1 << (bits - 1)), .scales = scales,
                       .integers = integers};
    read_elements(rows, round_values, &rounder);
    const Quantization by = {constant(graph, F32, blocks, scales),
                             literal(graph, I8, blocks, (Number){0}), 1, BLOCK};
    return dequantize(graph, constant(graph, I8, rows->shape, integers), by);
}

static bool is_readable(const Node *w) { return w->stage == STAGE_BUILD && is_elementwise(w); }

static bool all_below(void *state, const Number *values, int count) {
    const double *bound = state;
    while (count && fabs(values[count - 1].real) < *bound) count--;
    return !count;
}

/* A table of masks may hold what would overflow an f16, or turn a whole block of integers to NaN.
 * That can be seen only of a constant. */
static bool is_in_range(const Node *w, WeightType type) {
    double bound = type == WEIGHTS_F16 ? 65520 : type == WEIGHTS_BF16 ? 0x1.ffp127 : INFINITY;
    return !is_readable(w) || read_elements(w, all_below, &bound);
}

/* With the axis `along` last, blocks run through all but the first axis. */
static Node *narrowed(Graph *graph, Node *w, int along, WeightType type) {
    if (!is_in_range(w, type)) return w;
    if (type == WEIGHTS_F16 || type == WEIGHTS_BF16)
        return retype(graph, cast(graph, w, type == WEIGHTS_F16 ? F16 : BF16), w->dtype);
    const int last = w->shape.rank - 1;
    Node *ordered = move_axis(graph, w, along, last);
    Node *rows = join_axes(graph, ordered, 1, w->shape.rank);
    if (rows->shape.size[1] < BLOCK) return w;
    const int bits = type == WEIGHTS_INT8 ? 8 : 4;
    rows = is_readable(w) ? round_constant(graph, rows, bits)
                          : round_rows(graph, retype(graph, rows, F32), bits);
    ordered = reshape(graph, rows, ordered->shape);
    return retype(graph, move_axis(graph, ordered, last, along), w->dtype);
}

/* Blocks run along the sum: down the columns of a matrix, or along the channels of filters, which
 * kernels read side by side. */
typedef struct {
    bool is_used;
    int along;
} Use;

/* Marks the weights behind a node's operand, if it has any. Their first use decides their blocks.
 */
static void mark_weights(Nodes nodes, const Node *node, Use *uses) {
    const bool is_product =
        node->primitive == MATMUL || node->primitive == CONV || node->primitive == CONV_DATA;
    if (!is_product && (node->primitive != GATHER || node->axis)) return;
    const Node *w = node->input[is_product];
    bool by_columns = node->primitive == MATMUL && w->shape.rank == 2,
         by_channels = is_product && node->primitive != MATMUL;
    for (; w->primitive == VIEW; w = w->input[0]) {
        by_columns = w->input[0]->shape.rank == 2 && by_columns != is_transposition(w);
        by_channels &= w->input[0]->shape.rank > 2 && w->coordinates[1].step[1];
    }
    Use *use = &uses[position_in(nodes, w)];
    if (!use->is_used && w->stage < node->stage && working_type(w->dtype) == F32 &&
        w->shape.rank >= 2 && !ranged_axes(w->shape) && count_of(w->shape) >= FEWEST_WEIGHTS)
        *use = (Use){true, by_columns ? 0 : by_channels ? 1 : w->shape.rank - 1};
}

void narrow_weights(Graph *graph, Kernel *kernel, WeightType type) {
    Context *context = graph->context;
    kernel->exact_outputs = tie_weights(graph, kernel->outputs);
    const Nodes nodes = reachable(graph, kernel->exact_outputs, 0);
    Use *uses = NEW_ARRAY(context, Use, nodes.count);
    EACH (node, nodes) mark_weights(nodes, *node, uses);

    Node **rebuilt = NEW_ARRAY(context, Node *, nodes.count);
    /* To round these again would only make them less exact, and no integer step could take them. */
    bool *is_dequantized = NEW_ARRAY(context, bool, nodes.count);
    for (int position = 0; position < nodes.count; position++) {
        Node *node = nodes.items[position],
             **inputs = NEW_ARRAY(context, Node *, node->input_count);
        is_dequantized[position] = node->function == F_DEQUANTIZE;
        for (int i = 0; i < node->input_count; i++) {
            const int input = position_in(nodes, node->input[i]);
            inputs[i] = rebuilt[input];
            is_dequantized[position] |= is_dequantized[input];
        }
        graph->layer = node->layer;
        node = with_inputs(graph, node, inputs);
        rebuilt[position] = uses[position].is_used && !is_dequantized[position]
                                ? narrowed(graph, node, uses[position].along, type)
                                : node;
    }
    kernel->outputs = (Nodes){0};
    EACH (output, kernel->exact_outputs)
        PUSH(context, kernel->outputs, rebuilt[position_in(nodes, *output)]);
}
