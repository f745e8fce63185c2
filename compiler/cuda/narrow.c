#include "cuda/narrow.h"

#include "cuda/tiles.h"
#include "plan/lower/product.h"
#include "plan/narrow_matrix.h"

enum { COLUMN, BLOCK, RUN, HALF, BYTE, WEIGHT_RANK };

Contraction with_weight_axes(Context *context, const Contraction *whole) {
    const Node *w = whole->factor[1].node;
    const int64_t *size = w->input[0]->shape.size;
    Node *weights = duplicate(context, w, sizeof *w);
    weights->shape =
        (Shape){WEIGHT_RANK, {size[0], size[1], size[2], 8 / w->narrow->bits, size[3]}};

    Contraction split = *whole;
    const int depth = last_axis(whole->summed), column = depth - 1;
    split.shape = remove_axes(whole->shape, whole->summed);
    split.factor[1] = (Factor){weights, {{variable(column)}}};
    Affine *term = &split.factor[0].at.of[column];
    *term = (Affine){0};
    for (int own = BLOCK; own < WEIGHT_RANK; own++) {
        const int axis = add_axis(&split.shape, weights->shape.size[own]);
        split.summed |= axis_bit(axis);
        split.factor[1].at.of[own] = variable(axis);
        term->step[axis] = row_major(weights->shape).of[own];
    }
    return split;
}

static Node *lower_narrow(Layouts *layouts, const Node *node, Contractions parts,
                          Schedules schedules) {
    Graph *graph = layouts->graph;
    const Node *w = node->input[1];
    Contraction split = with_weight_axes(graph->context, parts.items);
    const Shape shape = split.factor[1].node->shape;
    const Coordinates of_byte = {{variable(COLUMN), variable(BLOCK), variable(RUN),
                                  variable(BYTE)}},
                      of_block = {{variable(COLUMN), variable(BLOCK)}};
    split.factor[1].node = view(graph, w->input[0], shape, of_byte.of);
    Nodes parameters = {0};
    for (int i = 1; i < w->input_count; i++)
        PUSH(graph->context, parameters, view(graph, w->input[i], shape, of_block.of));
    return lower_with_parameters(layouts, node, (Contractions){&split, 1, 1}, schedules,
                                 parameters);
}

const CudaMethod widening_method = {{"tiles", .lower = lower_narrow}, plan_tiled};
