/* The planner's first pass. It rebuilds the spec's graph through the simplifier, and on the way
 * follows which values are dequantized bytes, before any of those is folded to floats. So a product
 * can take the bytes instead, and whatever only moves elements can move the bytes. */
#include "graph/build.h"
#include "graph/tying.h"
#include "plan/byte_table.h"
#include "plan/passes.h"
#include "plan/simplify/narrow.h"
#include "plan/simplify/rewrite.h"
#include "plan/simplify/simplify.h"

typedef struct {
    const Target *target;
    bool optimizes_size;
    Quantized *known; /* by position in the old graph */
} Tracker;

static Quantized *known_of(const Rewrite *pass, const Node *node) {
    return &((const Tracker *)pass->state)->known[position_in(pass->nodes, node)];
}

static bool applies(const Node *node, Function function) {
    return node->primitive == POINTWISE && node->function == function;
}

/* Requantizing */

/* Whether `x` is a short expression of dequantized values and weights, whose scales can absorb a
 * positive divisor. Counts those values in `found`. */
static bool can_divide(const Node *x, int depth, int *found) {
    *found += applies(x, F_DEQUANTIZE);
    if (applies(x, F_DEQUANTIZE) || x->stage < STAGE_CALL) return true;
    bool can = depth > 0 && (x->primitive == CONCAT || applies(x, F_ADD) || applies(x, F_LARGER) ||
                             applies(x, F_SMALLER));
    for (int i = 0; can && i < x->input_count; i++) can = can_divide(x->input[i], depth - 1, found);
    return can;
}

static Node *divided(Graph *graph, Node *x, double divisor) {
    if (x->stage < STAGE_CALL) return by_value(graph, F_DIV, x, divisor);
    Node **inputs = duplicate(graph->context, x->input, (size_t)x->input_count * sizeof x);
    if (applies(x, F_DEQUANTIZE))
        inputs[2] = by_value(graph, F_DIV, inputs[2], divisor);
    else
        for (int i = 0; i < x->input_count; i++) inputs[i] = divided(graph, inputs[i], divisor);
    /* Reports go on naming its own layer. */
    const Layer *dividing = graph->layer;
    graph->layer = x->layer;
    x = with_inputs(graph, x, inputs);
    graph->layer = dividing;
    return x;
}

/* A division is dear, and requantizing then needs only the multiplication that it has anyway. */
static Node *fold_division(Graph *graph, Node *x, Node *divisor) {
    enum { DEEPEST = 5 };
    int found = 0;
    if (x->stage < STAGE_CALL || !can_divide(x, DEEPEST, &found) || !found) return NULL;
    divisor = as_literal(graph, divisor);
    const double value = divisor->primitive == LITERAL ? divisor->number.real : 0;
    return value >= 0x1p-40 && value <= 0x1p40 ? divided(graph, x, value) : NULL;
}

/* Whether `x` clamps its second input where quantizing would saturate anyway, as a ReLU often does.
 * Such a clamp lets a NaN through, so that too gives the same byte without it. */
static bool is_saturated_bound(const Node *x, const Node *zero_point) {
    const bool is_floor = applies(x, F_LARGER);
    if ((!is_floor && !applies(x, F_SMALLER)) || x->input[0]->primitive != LITERAL) return false;
    const DtypeInfo *type = &dtypes[zero_point->dtype];
    const double bound = x->input[0]->number.real + (double)zero_point->number.whole;
    return is_floor ? bound < (double)type->low + 0.5 : bound > (double)type->high - 0.5;
}

static Node *requantize(Graph *graph, Node *x, Node *zero_point) {
    if (zero_point->primitive != LITERAL) return binary(graph, F_QUANTIZE, x, zero_point);
    if (applies(x, F_DEQUANTIZE) && x->input[1] == zero_point && is_literal(x->input[2], 1))
        return x->input[0];
    if (is_saturated_bound(x, zero_point)) return requantize(graph, x->input[1], zero_point);
    if (x->primitive != CONCAT) {
        Node *bytes = binary(graph, F_QUANTIZE, x, zero_point);
        const ByteTable frame = tabulate(graph, bytes, -1);
        return keeps_bytes(frame) ? with_signedness(graph, frame.bytes, bytes->dtype) : bytes;
    }
    Nodes pieces = {0};
    for (int i = 0; i < x->input_count; i++) {
        Node *own = literal(graph, zero_point->dtype, x->input[i]->shape, zero_point->number);
        PUSH(graph->context, pieces, requantize(graph, x->input[i], own));
    }
    return concat(graph, pieces, x->axis);
}

/* Where there is a choice, a zero point of 0 is best, since padding then needs no border. */
static Dtype byte_type_for(Graph *graph, const Target *target, Node *zero_point) {
    if (!target->takes_either_byte) return target->byte_type;
    return is_literal(as_literal(graph, with_signedness(graph, zero_point, I8)), 0) ? I8 : U8;
}

/* A call makes its bytes with the signedness that the target's products take. */
static Node *quantize_for(Graph *graph, const Target *target, Node **inputs, Quantized *known) {
    const Dtype declared = inputs[1]->dtype;
    const bool is_free = is_byte(target->byte_type) && inputs[0]->stage == STAGE_CALL;
    Node *zero_point = with_signedness(
        graph, inputs[1], is_free ? byte_type_for(graph, target, inputs[1]) : declared);
    Node *bytes = requantize(graph, inputs[0], as_literal(graph, zero_point));
    if (bytes->dtype != declared) known->bytes = bytes;
    return with_signedness(graph, bytes, declared);
}

/* Moving elements */

/* A scale or a zero point, after a view or a reshape of its tensor; or null if it cannot follow. */
static Node *moved_parameter(Graph *graph, const Node *move, Node *parameter) {
    if (is_uniform(parameter, ~0U)) return view(graph, parameter, move->shape, (Coordinates){0}.of);
    if (move->primitive == VIEW && !padded_axes(move)) return with_inputs(graph, move, &parameter);
    return NULL;
}

/* A matrix of weights gets its blocks from a reshape that joins an axis to the one before. */
static Quantized joined(Graph *graph, const Node *reshape, Quantized x) {
    const Shape from = x.bytes->shape, to = reshape->shape;
    const int axis = from.size[0] == to.size[0];
    if (!are_narrow_weights(x) || from.rank != 3 || to.rank != 2 ||
        (!axis && from.size[2] != to.size[1]) || !shares_parameters(x, axis_bit(axis + 1)))
        return (Quantized){0};
    return (Quantized){join_axes(graph, x.bytes, axis, axis + 2),
                       {pick(graph, x.by.scale, axis + 1, 0),
                        pick(graph, x.by.zero_point, axis + 1, 0), axis, from.size[axis + 1]}};
}

/* A last block that is short was first made whole. */
static Quantized shortened(Graph *graph, const Node *move, Quantized x) {
    const int axis = x.by.axis;
    const int64_t length = move->shape.size[axis], excess = x.bytes->shape.size[axis] - length;
    if (move->primitive != VIEW || move->shape.rank != 2 || excess < 0 || excess >= x.by.block ||
        move->shape.size[!axis] != x.bytes->shape.size[!axis])
        return (Quantized){0};
    const Coordinates same = same_coordinates();
    for (int i = 0; i < 2; i++)
        if (!same_affine(&move->coordinates[i], &same.of[i])) return (Quantized){0};
    return (Quantized){slice(graph, x.bytes, axis, 0, length, 1), x.by};
}

static Quantized moved(Graph *graph, const Node *move, Quantized x) {
    if (x.by.block && is_transposition(move)) return transposed(graph, x);
    if (x.by.block) return shortened(graph, move, x);
    if (move->primitive == RESHAPE && x.by.scale && !is_uniform(x.by.scale, ~0U))
        return joined(graph, move, x);
    Node model = *move;
    model.dtype = x.bytes->dtype;
    if (move->primitive == VIEW && padded_axes(move)) {
        const Node *zero_point = x.by.zero_point;
        if (!zero_point || zero_point->primitive != LITERAL || move->number.whole)
            return (Quantized){0};
        model.number = zero_point->number;
    } else {
        model.number = (Number){0};
    }
    Node **const parameters[] = {&x.by.scale, &x.by.zero_point};
    for (int i = 0; i < COUNT_OF(parameters); i++)
        if (*parameters[i] && !(*parameters[i] = moved_parameter(graph, move, *parameters[i])))
            return (Quantized){0};
    x.bytes = with_inputs(graph, &model, &x.bytes);
    return x;
}

static bool same_literal(const Node *a, const Node *b) {
    return a->primitive == LITERAL && b->primitive == LITERAL && a->dtype == b->dtype &&
           a->number.whole == b->number.whole;
}

/* A gather or a concatenation, of activations that all have one scale and one zero point. */
static Quantized rearranged(const Rewrite *pass, const Node *node, Node **inputs) {
    Graph *graph = pass->graph;
    const Quantized first = *known_of(pass, node->input[0]);
    if (first.bytes->stage < STAGE_CALL) return (Quantized){0};
    inputs = duplicate(graph->context, inputs, (size_t)node->input_count * sizeof *inputs);
    for (int i = 0; i < (node->primitive == GATHER ? 1 : node->input_count); i++) {
        const Quantized x = *known_of(pass, node->input[i]);
        if (!x.by.scale || x.by.block || !same_literal(x.by.scale, first.by.scale) ||
            !same_literal(x.by.zero_point, first.by.zero_point))
            return (Quantized){0};
        inputs[i] = x.bytes;
    }
    Node model = *node;
    model.dtype = first.bytes->dtype;
    return (Quantized){with_inputs(graph, &model, inputs),
                       {moved_parameter(graph, node, first.by.scale),
                        moved_parameter(graph, node, first.by.zero_point), .block = 0}};
}

/* Following */

/* The bytes behind a tensor of bytes, and that zero point for them. */
static Quantized from_bytes(Graph *graph, Quantized other, Node *bytes, Node *zero_point) {
    if (other.bytes) bytes = other.bytes;
    zero_point = as_literal(graph, with_signedness(graph, zero_point, bytes->dtype));
    return (Quantized){bytes, .by.zero_point = zero_point};
}

static bool keeps_value(const Node *node) {
    return node->primitive == CUSTOM || node->primitive == CHECK || applies(node, F_RETYPE) ||
           (applies(node, F_CAST) && node->dtype == working_type(node->input[0]->dtype));
}

static Quantized follow(const Rewrite *pass, const Node *node, Node **inputs) {
    Graph *graph = pass->graph;
    const Quantized x = *known_of(pass, node->input[0]);
    const Dtype from = node->input[0]->dtype;
    if (applies(node, F_DEQUANTIZE) && is_byte(from)) {
        Quantized y = from_bytes(graph, x, inputs[0], inputs[1]);
        y.by.scale = as_literal(graph, inputs[2]);
        return y;
    }
    /* An integer product's factor is a cast of its bytes, less one of its zero point. */
    if (applies(node, F_CAST) && is_byte(from) && node->dtype == I32)
        return from_bytes(graph, x, inputs[0], like(graph, inputs[0], 0));
    if (!x.bytes) return x;
    if (applies(node, F_SUB) && node->dtype == I32 && applies(node->input[0], F_CAST) &&
        applies(node->input[1], F_CAST) &&
        node->input[1]->input[0]->dtype == node->input[0]->input[0]->dtype)
        return from_bytes(graph, x, x.bytes,
                          cast(graph, inputs[1], node->input[1]->input[0]->dtype));
    if (node->primitive == VIEW || node->primitive == RESHAPE) return moved(graph, node, x);
    if (node->primitive == GATHER || node->primitive == CONCAT)
        return rearranged(pass, node, inputs);
    return keeps_value(node) ? x : (Quantized){0};
}

/* Weights */

/* The half type that holds every element of some weights in the old graph; or else their own. */
static Dtype exact_type(const Node *w) {
    const Dtype own = working_type(w->dtype);
    while (w->primitive == RESHAPE || w->primitive == CUSTOM ||
           (w->primitive == VIEW && !w->number.whole) || applies(w, F_RETYPE) ||
           (applies(w, F_CAST) && w->dtype == F32))
        w = w->input[0];
    bool is_rounded = !w->input_count || applies(w, F_CAST) || w->primitive == CONCAT;
    for (int i = 0; w->primitive == CONCAT && i < w->input_count; i++)
        is_rounded &= exact_type(w->input[i]) == w->dtype;
    return is_rounded && is_half(w->dtype) && own == F32 ? w->dtype : own;
}

/* `rebuilt` stands for `w`. A call works it out if it comes from yet narrower weights. */
static bool stays_narrow(const Tracker *tracker, const Node *w, const Node *rebuilt) {
    return w->stage < STAGE_CALL && rebuilt->stage < STAGE_CALL && is_float(w->dtype) &&
           (is_half(exact_type(w)) || tracker->optimizes_size);
}

static const Node *without_casts(const Node *w) {
    while (applies(w, F_RETYPE) || (applies(w, F_CAST) && w->dtype == F32)) w = w->input[0];
    return w;
}

/* The matrix whose transpose is `w`, or null. */
static const Node *transposed_matrix(const Node *w) {
    w = without_casts(w);
    return w->input_count && is_transposition(w) ? without_casts(w->input[0]) : NULL;
}

/* Whether a call gathers rows of `table`, and a product takes its transpose, as a language model's
 * first and last layers often do. */
static bool is_tied(const Rewrite *pass, const Node *table) {
    if (!table) return false;
    bool is_gathered = false, is_multiplied = false;
    EACH (entry, pass->nodes) {
        const Node *node = *entry;
        is_gathered |= node->primitive == GATHER && !node->axis && node->stage == STAGE_CALL &&
                       without_casts(node->input[0]) == table;
        is_multiplied |= node->primitive == MATMUL && transposed_matrix(node->input[1]) == table;
    }
    return is_gathered && is_multiplied;
}

static Node *rebuild_gather(const Rewrite *pass, const Node *node, Node **inputs) {
    const Tracker *tracker = pass->state;
    const Quantized table = *known_of(pass, node->input[0]);
    if (node->axis || node->stage < STAGE_CALL) return NULL;
    if (are_narrow_weights(table)) {
        const Node *panels = is_tied(pass, without_casts(node->input[0]))
                                 ? in_panels(pass->graph, tracker->target, table)
                                 : NULL;
        return panels ? gather_from_panels(pass->graph, panels, inputs[1])
                      : gather_rows(pass->graph, table, inputs[1]);
    }
    if (!stays_narrow(tracker, node->input[0], inputs[0])) return NULL;
    return gather(pass->graph, stored_table(pass->graph, inputs[0], exact_type(node->input[0])),
                  inputs[1], 0);
}

/* Blocks are not followed into a tensor of filters, so this looks back for them. */
static Filters find_filters(const Rewrite *pass, const Node *w, int depth) {
    const Quantized known = *known_of(pass, w);
    if (are_narrow_weights(known)) return as_filters(pass->graph, known);
    const bool moves = w->primitive == VIEW || w->primitive == RESHAPE;
    if (!depth || w->stage == STAGE_CALL || ranged_axes(w->shape) || (!moves && !keeps_value(w)))
        return (Filters){0};
    const Filters filters = find_filters(pass, w->input[0], depth - 1);
    return moves ? move_filters(w, filters) : filters;
}

/* One row only waits for memory, so a copy of its weights in panels would gain nothing. */
static bool streams_constant(const Node *product, const Node *w) {
    return w->stage == STAGE_BUILD && product->dtype == F32 && !ranged_axes(product->shape) &&
           count_over(product->shape, axis_range(0, product->shape.rank - 1)) == 1;
}

static Node *rebuild_product(Rewrite *pass, const Node *node, Node **inputs) {
    Graph *graph = pass->graph;
    const Tracker *tracker = pass->state;
    const Quantized factors[] = {*known_of(pass, node->input[0]), *known_of(pass, node->input[1])};
    Node *y = multiply_bytes(graph, tracker->target, node, factors);
    if (y) return y;
    if (node->primitive == MATMUL && are_narrow_weights(factors[1]) &&
        inputs[0]->stage == STAGE_CALL && inputs[1]->shape.rank == 2) {
        const Quantized rows = transposed(graph, factors[1]);
        Node *panels = in_panels(graph, tracker->target, rows);
        return panels ? matmul(graph, inputs[0], panels)
                      : multiply_rows(graph, tracker->target, node, inputs[0], rows);
    }
    if (node->primitive != MATMUL && tracker->target->takes_narrow_rows &&
        inputs[0]->stage == STAGE_CALL) {
        enum { MOST_MOVES = 8 };
        y = convolve_by_filters(graph, node, inputs[0],
                                find_filters(pass, node->input[1], MOST_MOVES));
        if (y) return y;
    }
    const bool is_narrow = stays_narrow(tracker, node->input[1], inputs[1]);
    const Dtype dtype = exact_type(node->input[1]);
    if (node->primitive == MATMUL && (is_narrow || streams_constant(node, inputs[1])) &&
        is_tied(pass, transposed_matrix(node->input[1])))
        return multiply_by_table(graph, node, inputs[0],
                                 stored_table(graph, swap_last_axes(graph, inputs[1]), dtype));
    if (!is_narrow) return NULL;
    Node marked = *node;
    marked.weight_type = dtype;
    return with_inputs(graph, &marked, inputs);
}

static Node *rebuild(Rewrite *pass, Node *node, Node **inputs) {
    Graph *graph = pass->graph;
    const Target *target = ((const Tracker *)pass->state)->target;
    Quantized *known = known_of(pass, node);
    if (!node->input_count || !count_of(node->shape)) return strip(pass, node, inputs);
    if (applies(node, F_QUANTIZE)) return quantize_for(graph, target, inputs, known);

    Node *better = NULL;
    *known = follow(pass, node, inputs);
    if (known->by.scale && node->primitive != CHECK)
        better = are_narrow_weights(*known) ? widened(graph, *known)
                                            : dequantize(graph, known->bytes, known->by);
    else if (applies(node, F_DIV) && is_float(node->dtype))
        better = fold_division(graph, inputs[0], inputs[1]);
    else if (node->primitive == GATHER)
        better = rebuild_gather(pass, node, inputs);
    else if (node->primitive == CONV || node->primitive == CONV_DATA || node->primitive == MATMUL)
        better = rebuild_product(pass, node, inputs);
    return better ? better : strip(pass, node, inputs);
}

Nodes simplify_graph(Graph *graph, const Target *target, bool optimizes_size, Nodes roots) {
    roots = tie_weights(graph, roots);
    Tracker tracker = {target, optimizes_size,
                       .known =
                           NEW_ARRAY(graph->context, Quantized, reachable(graph, roots, 0).count)};
    return rewrite(&(Rewrite){graph, rebuild, .state = &tracker}, roots);
}
