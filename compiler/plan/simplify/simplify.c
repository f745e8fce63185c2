#include "plan/simplify/simplify.h"

#include "graph/build.h"
#include "graph/view.h"

static Node *filled(Graph *graph, const Node *model, Number value) {
    return literal(graph, model->dtype, model->shape, value);
}

static bool is_identity(const Node *view) {
    if (!same_shape(view->shape, view->input[0]->shape)) return false;
    for (int axis = 0; axis < view->shape.rank; axis++) {
        const Affine same = view->shape.size[axis] == 1 ? (Affine){0} : variable(axis);
        if (!same_affine(&view->coordinates[axis], &same)) return false;
    }
    return true;
}

static Node *simplify_view(Graph *graph, const Node *model) {
    Node *x = model->input[0];
    const bool padded = padded_axes(model);
    if (count_of(x->shape) == 0) return filled(graph, model, model->number);
    if (x->primitive == LITERAL && (!padded || x->number.whole == model->number.whole))
        return filled(graph, model, x->number);
    if (is_identity(model)) return x;
    /* Padding is found from the input's shape, so it would be lost by looking through that. */
    if (x->primitive != VIEW || padded) return NULL;
    Coordinates at;
    for (int axis = 0; axis < x->input[0]->shape.rank; axis++)
        at.of[axis] = substitute(&x->coordinates[axis], model->coordinates, x->shape.rank);
    return filled_view(graph, x->input[0], model->shape, at.of, x->number);
}

/* A reshape that only splits axes, or adds and drops those of size 1, is affine. */
static Node *simplify_reshape(Graph *graph, const Node *model) {
    Node *x = model->input[0];
    if (x->primitive == LITERAL) return filled(graph, model, x->number);
    if (x->primitive == IOTA) return iota(graph, x->dtype, model->shape);
    if (x->primitive == RESHAPE) return reshape(graph, x->input[0], model->shape);
    Coordinates at = {0};
    int source = x->shape.rank;
    Size left = fixed(1), step = fixed(1);
    for (int axis = model->shape.rank - 1; axis >= 0; axis--) {
        const Size size = size_at(model->shape, axis);
        if (size.bound == 1) continue;
        for (; is_exactly(left, 1) && source; step = fixed(1)) left = size_at(x->shape, --source);
        if (step.extent || !divides_size(left, size, &left)) return NULL;
        at.of[source].step[axis] = step.bound;
        step = size_multiply(step, size);
    }
    return view(graph, x, model->shape, at.of);
}

static Node *simplify_concat(Graph *graph, const Node *model) {
    Nodes pieces = {0};
    for (int i = 0; i < model->input_count; i++)
        if (count_of(model->input[i]->shape)) PUSH(graph->context, pieces, model->input[i]);
    if (pieces.count == 1) return pieces.items[0];
    return pieces.count < model->input_count ? concat(graph, pieces, model->axis) : NULL;
}

/* Gathering by one index is a view. */
static Node *simplify_gather(Graph *graph, const Node *model) {
    Node *x = model->input[0];
    const Node *indices = model->input[1];
    if (indices->primitive != LITERAL) return NULL;
    Coordinates at = same_coordinates();
    at.of[model->axis] = (Affine){.offset = indices->number.whole};
    for (int axis = model->axis + 1; axis < x->shape.rank; axis++)
        at.of[axis] = variable(axis + indices->shape.rank - 1);
    return view(graph, x, model->shape, at.of);
}

/* If `padded` only puts zeros around an image, adds those before it to the geometry's. */
static bool absorb_padding(const Node *padded, Convolution *geometry) {
    if (padded->primitive != VIEW || !padded_axes(padded) || padded->number.whole) return false;
    const Shape inner = padded->input[0]->shape;
    if (inner.rank != padded->shape.rank) return false;
    for (int axis = 0; axis < inner.rank; axis++)
        if ((inner.extent[axis] || padded->shape.extent[axis]) &&
            has_axis(padded_axes(padded), axis))
            return false;
    Convolution wider = *geometry;
    for (int axis = 0; axis < inner.rank; axis++) {
        const int64_t size = padded->shape.size[axis], before = -padded->coordinates[axis].offset,
                      after = size - before - inner.size[axis];
        Affine shifted = size == 1 ? (Affine){0} : variable(axis);
        shifted.offset = -before;
        if (!same_affine(&padded->coordinates[axis], &shifted) || before < 0 || after < 0 ||
            (axis < 2 && before + after))
            return false;
        if (axis >= 2) wider.before[axis - 2] += before;
    }
    *geometry = wider;
    return true;
}

/* Zeros around a convolution's image become its own padding, which is never read. A pile of them is
 * taken at once, since the node that is made here is simplified in turn, on the stack. */
static Node *fold_padding(Graph *graph, const Node *model) {
    Node *x = model->input[0];
    Convolution geometry = *model->convolution;
    while (absorb_padding(x, &geometry)) x = x->input[0];
    if (x == model->input[0]) return NULL;
    Node folded = *model;
    folded.convolution = duplicate(graph->context, &geometry, sizeof geometry);
    return with_inputs(graph, &folded, (Node *[]){x, model->input[1]});
}

/* Whether it is a product that the targets have no kernel for. */
static bool has_wide_integers(const Node *model) {
    return !is_float(model->dtype) && !is_byte(model->input[0]->dtype);
}

/* The language convolves no integers but bytes, and f64 holds their sums exactly. */
static Node *convolve_in_f64(Graph *graph, const Node *model) {
    Node *y = convolve(graph, CONV, cast(graph, model->input[0], F64),
                       cast(graph, model->input[1], F64), model->shape, model->convolution);
    return cast(graph, cast(graph, y, I64), model->dtype);
}

static Node *expand_integer_matmul(Graph *graph, const Node *model) {
    Node *a = model->input[0], *b = model->input[1];
    const int depth = a->shape.rank - 1;
    Node *terms =
        multiply(graph, insert_axis(graph, a, depth + 1), insert_axis(graph, b, b->shape.rank - 2));
    return reshape(graph, sum(graph, terms, axis_bit(depth)), model->shape);
}

static Node *simplify_by_kind(Graph *graph, const Node *model) {
    if (!model->input_count) return NULL;
    const bool from_nothing = count_of(model->input[0]->shape) == 0 ||
                              count_of(model->input[model->input_count - 1]->shape) == 0;
    switch (model->primitive) {
    case POINTWISE: return simplify_pointwise(graph, model);
    case VIEW: return simplify_view(graph, model);
    case RESHAPE: return simplify_reshape(graph, model);
    case CONCAT: return simplify_concat(graph, model);
    case GATHER: return simplify_gather(graph, model);
    case SCATTER: return from_nothing ? model->input[0] : NULL;
    case ADJOINT: return from_nothing ? like(graph, model, 0) : expand_adjoint(graph, model);
    case REDUCE:
        if (from_nothing) return filled(graph, model, identity_of(model->function, model->dtype));
        return model->axes ? NULL : model->input[0];
    case CONV:
    case CONV_FILTER:
        if (from_nothing) return like(graph, model, 0);
        return (has_wide_integers(model) ? convolve_in_f64 : fold_padding)(graph, model);
    case CONV_DATA:
    case MATMUL:
        if (from_nothing) return like(graph, model, 0);
        return has_wide_integers(model) ? expand_integer_matmul(graph, model) : NULL;
    default: return NULL;
    }
}

Node *simplify_node(Graph *graph, Node *model) {
    const Primitive primitive = model->primitive;
    if (primitive == LITERAL || primitive == OUTPUT || primitive == PIECE) return NULL;
    if (count_of(model->shape) == 0) return like(graph, model, 0);
    Node *simpler = simplify_by_kind(graph, model);
    if (simpler || model->stage != STAGE_BUILD) return simpler;
    /* Views that do not merge are folded, since a deep pile of them would need a step of its own,
     * and no step runs as the library is built. */
    const bool is_plain = primitive == CONSTANT || primitive == IOTA ||
                          (primitive == VIEW && model->input[0]->primitive != VIEW);
    return is_plain || primitive == REPORT || primitive == ALIAS ? NULL
                                                                 : fold_constant(graph, model);
}

Node *strip(Rewrite *pass, Node *node, Node **inputs) {
    if (node->primitive == CHECK)
        PUSH(pass->graph->context, pass->roots,
             add_node(pass->graph, (Node){REPORT, BOOL, inputs[1]->shape, INPUTS(inputs[1])}));
    if (node->primitive == CHECK || node->primitive == CUSTOM) return inputs[0];
    return with_inputs(pass->graph, node, inputs);
}
