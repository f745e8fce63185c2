/* The mean is subtracted as the bytes are widened, and does not go into a bias. A convolution's
 * padding is then still 0, so its edges need no bias of their own, and no digits cancel. */
#include "plan/simplify/normalization.h"

#include <math.h>

#include "graph/build.h"
#include "graph/evaluate_constant.h"
#include "plan/simplify/quantized.h"
#include "plan/simplify/simplify.h"

enum { DEEPEST = 8 };

/* (bytes + offset) * scale. The last two are constants of the same shape. */
typedef struct {
    Node *bytes, *offset, *scale;
} Normalized;

/* Which input of a step of a normalization has the image; or -1 if the node is no such step. */
static int image_side(const Node *node) {
    if (node->dtype != F32 || node->stage < STAGE_CALL) return -1;
    if (node->primitive == VIEW) return padded_axes(node) ? -1 : 0;
    const Function function = node->primitive == POINTWISE ? node->function : F_NONE;
    if (function == F_CAST) return is_byte(node->input[0]->dtype) ? 0 : -1;
    const int sides = function == F_ADD || function == F_MUL   ? 2
                      : function == F_SUB || function == F_DIV ? 1
                                                               : 0;
    for (int side = 0; side < sides; side++)
        if (node->input[1 - side]->stage == STAGE_BUILD) return side;
    return -1;
}

static bool is_normalized(const Node *node) {
    for (int depth = 0; depth < DEEPEST && image_side(node) >= 0; depth++) {
        if (node->function == F_CAST) return true;
        node = node->input[image_side(node)];
    }
    return false;
}

static Normalized take_apart(Graph *graph, const Node *node) {
    if (node->function == F_CAST)
        return (Normalized){node->input[0], like(graph, node, 0), like(graph, node, 1)};
    const int side = image_side(node);
    Normalized x = take_apart(graph, node->input[side]);
    if (node->primitive == VIEW)
        return (Normalized){view(graph, x.bytes, node->shape, node->coordinates),
                            view(graph, x.offset, node->shape, node->coordinates),
                            view(graph, x.scale, node->shape, node->coordinates)};
    Node *operand = node->input[1 - side];
    if (node->function == F_MUL || node->function == F_DIV)
        x.scale = binary(graph, node->function, x.scale, operand);
    else
        x.offset = binary(graph, node->function, x.offset, divide(graph, operand, x.scale));
    return x;
}

typedef struct {
    double least, most;
    bool holds;
} Bounds;

static bool check_bounds(void *argument, const Number *values, int count) {
    Bounds *bounds = argument;
    for (int i = 0; i < count; i++)
        bounds->holds &=
            fabs(values[i].real) >= bounds->least && fabs(values[i].real) <= bounds->most;
    return bounds->holds;
}

/* Whether every element is known to have a magnitude in that range. */
static bool is_within(const Node *node, double least, double most) {
    Bounds bounds = {least, most, true};
    while (node->primitive == VIEW && !padded_axes(node)) node = node->input[0];
    if (node->primitive == LITERAL) return check_bounds(&bounds, &node->number, 1);
    if (node->primitive != CONSTANT) return false;
    read_elements(node, check_bounds, &bounds);
    return bounds.holds;
}

void fold_normalization(Graph *graph, const Node *product, Node **inputs) {
    const bool is_convolution = product->primitive == CONV;
    Node *w = inputs[1];
    /* Narrow weights have no digits to spare. */
    if ((!is_convolution && product->primitive != MATMUL) || product->dtype != F32 ||
        w->stage == STAGE_CALL || w->primitive == NARROW || is_half(product->weight_type) ||
        !is_normalized(inputs[0]))
        return;
    const Normalized x = take_apart(graph, inputs[0]);
    const int channels = is_convolution ? 1 : x.scale->shape.rank - 1;
    const bool has_groups = is_convolution && product->convolution->groups > 1;
    /* Within these bounds, neither the weights nor the terms of the sum can overflow. */
    if (!is_uniform(x.scale, has_groups ? ~0U : ~axis_bit(channels)) ||
        !is_within(x.scale, 0x1p-24, 1) || !is_within(x.offset, 0, 0x1p16))
        return;
    Coordinates at = {0};
    at.of[channels] = variable(is_convolution ? 1 : w->shape.rank - 2);
    inputs[1] = multiply(graph, w, view(graph, x.scale, w->shape, at.of));
    inputs[0] = cast(graph, x.bytes, F32);
    if (!is_literal(x.offset, 0)) inputs[0] = add(graph, inputs[0], x.offset);
}

Node *original_bytes(Graph *graph, Node *x, const Node *zero_point) {
    if (!is_normalized(x)) return NULL;
    const Normalized image = take_apart(graph, x);
    const Node *offset = as_literal(graph, image.offset), *scale = as_literal(graph, image.scale);
    if (offset->primitive != LITERAL || scale->primitive != LITERAL) return NULL;
    /* The function is linear, so its ends decide. They must be well clear of a tie. */
    const DtypeInfo *from = &dtypes[image.bytes->dtype], *to = &dtypes[zero_point->dtype];
    const int64_t ends[][2] = {{from->low, to->low}, {from->high, to->high}};
    for (int i = 0; i < COUNT_OF(ends); i++) {
        const double steps = ((double)ends[i][0] + offset->number.real) * scale->number.real;
        if (!(fabs(steps - (double)(ends[i][1] - zero_point->number.whole)) < 0.25)) return NULL;
    }
    return with_signedness(graph, image.bytes, zero_point->dtype);
}
