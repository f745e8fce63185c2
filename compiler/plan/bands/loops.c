/* Rebuilds the graph, with a loop for each segment. */
#include <stdlib.h>

#include "graph/build.h"
#include "plan/bands/bands.h"
#include "plan/layout.h"
#include "plan/passes.h"
#include "plan/simplify/simplify.h"

typedef struct {
    Node *whole;  /* in the new graph */
    Node *band;   /* of a member: this iteration's rows */
    Node *window; /* those, after `held` rows of the iterations before */
    int64_t held;
    const Node *padder; /* the first reader that pads its rows; `window` has that one's padding */
} Made;

typedef struct {
    Graph *graph;
    const Banding *banding;
    Made *made; /* by position in the old graph */
    Loop *loop;
    Nodes next_states;
} Builder;

static Made *made_of(const Builder *builder, const Rows *rows) {
    return &builder->made[rows - builder->banding->rows];
}

/* A loop keeps its states and results in row-major order. So they are transposed to have their rows
 * first and, as convolutions prefer, their channels last. */
static Node *rows_first(Graph *graph, Node *x, int axis) {
    x = move_axis(graph, x, axis, 0);
    return axis == 2 ? move_axis(graph, x, 2, x->shape.rank - 1) : x;
}

static Node *rows_back(Graph *graph, Node *x, int axis) {
    if (axis == 2) x = move_axis(graph, x, x->shape.rank - 1, 2);
    return move_axis(graph, x, 0, axis);
}

/* Iteration i has `count` rows along `axis`, from row `first + i * step`. */
typedef struct {
    int axis;
    int64_t first, count, step;
} Strip;

static Strip strip_read(const Rows *reader, int input) {
    const Reach reach = reach_of(reader, input);
    return (Strip){reach.axis, reader->start * reach.stride + reach.low,
                   (reader->height - 1) * reach.stride + reach.high - reach.low + 1,
                   reader->height * reach.stride};
}

static Number padding_value(const Node *reader) {
    return reader->primitive == VIEW ? reader->number : (Number){0};
}

/* `x` is that strip of `image`. Its rows outside the image become the reader's padding. */
static Node *padded(const Builder *builder, Node *x, Strip strip, const Node *image,
                    const Node *reader) {
    Graph *graph = builder->graph;
    const Shape shape = SHAPE(builder->loop->count, fixed(strip.count));
    bool *is_inside = NEW_ARRAY(graph->context, bool, count_of(shape));
    for (int64_t i = 0; i < count_of(shape); i++) {
        const int64_t row = strip.first + i / strip.count * strip.step + i % strip.count;
        is_inside[i] = row >= 0 && row < image->shape.size[strip.axis];
    }
    Node *flags = loop_item(graph, builder->loop, constant(graph, BOOL, shape, is_inside));
    const Affine row = variable(strip.axis);
    return where(graph, view(graph, flags, x->shape, &row), x,
                 literal(graph, x->dtype, x->shape, padding_value(reader)));
}

static Node *strip_of_whole(const Builder *builder, Node *x, Strip strip, const Rows *reader,
                            bool is_padded) {
    Graph *graph = builder->graph;
    if (has_axis(uniform_axes(x), strip.axis) && !is_padded) {
        Shape shape = x->shape;
        Coordinates at = same_coordinates();
        shape.size[strip.axis] = strip.count;
        at.of[strip.axis] = (Affine){0};
        return view(graph, x, shape, at.of);
    }
    Shape shape = SHAPE(builder->loop->count);
    Coordinates at = {0};
    for (int axis = 0; axis < x->shape.rank; axis++)
        at.of[axis] = variable(
            add_size(&shape, axis == strip.axis ? fixed(strip.count) : size_at(x->shape, axis)));
    at.of[strip.axis].step[0] = strip.step;
    at.of[strip.axis].offset = strip.first;
    Node *strips = filled_view(graph, x, shape, at.of, padding_value(reader->node));
    Node *item = loop_item(graph, builder->loop, strips);
    /* A load that may miss its tensor would keep a residual out of its product's epilogue. A
     * product makes its own copy. */
    if (strips->primitive != VIEW || !padded_axes(strips) || reader->node->primitive != POINTWISE)
        return item;
    item = rows_first(graph, item, strip.axis);
    item = stored_as(&(Layouts){.graph = graph}, item, row_major(item->shape)).base;
    return rows_back(graph, item, strip.axis);
}

static Node *input_band(const Builder *builder, const Rows *reader, int index) {
    const Rows *input = input_rows(builder->banding, reader, index);
    const Made *made = made_of(builder, input);
    const Reach reach = reach_of(reader, index);
    if (reach.axis < 0) return made->whole;
    const Strip strip = strip_read(reader, index);
    if (!is_streamed(builder->banding, reader, index))
        return strip_of_whole(builder, made->whole, strip, reader, reach.is_padded);
    const int64_t first = strip.first - input->start;
    if (first >= 0 && !reach.is_padded)
        return slice(builder->graph, made->band, strip.axis, first, strip.count, 1);
    Node *x = slice(builder->graph, made->window, strip.axis, made->held + first, strip.count, 1);
    return reach.is_padded && padding_value(reader->node).whole != padding_value(made->padder).whole
               ? padded(builder, x, strip, input->node, reader->node)
               : x;
}

static Node *make_band(const Builder *builder, const Rows *rows) {
    Graph *graph = builder->graph;
    Node model = *rows->node, **inputs = NEW_ARRAY(graph->context, Node *, model.input_count);
    for (int i = 0; i < model.input_count; i++) inputs[i] = input_band(builder, rows, i);
    model.shape.size[rows->axis] = rows->height;
    if (model.primitive == CONV) {
        Convolution *geometry = duplicate(graph->context, model.convolution, sizeof *geometry);
        geometry->before[0] = 0;
        model.convolution = geometry;
    }
    if (model.primitive != VIEW) return with_inputs(graph, &model, inputs);
    const Reach reach = reach_of(rows, 0);
    Coordinates at;
    for (int axis = 0; axis < inputs[0]->shape.rank; axis++) at.of[axis] = model.coordinates[axis];
    at.of[reach.axis].offset -= reach.low;
    return filled_view(graph, inputs[0], model.shape, at.of, model.number);
}

static Node *make_window(Builder *builder, const Rows *rows) {
    Graph *graph = builder->graph;
    const Made *made = made_of(builder, rows);
    const int axis = rows->axis;
    Node *band = made->band;
    if (made->padder)
        band = padded(builder, band, (Strip){axis, rows->start, rows->height, rows->height},
                      rows->node, made->padder);
    if (!made->held) return band;
    Shape shape = band->shape;
    shape.size[axis] = made->held;
    Node *above = literal(graph, band->dtype, shape,
                          made->padder ? padding_value(made->padder) : (Number){0});
    Node *state = loop_state(graph, builder->loop, builder->next_states.count,
                             rows_first(graph, above, axis));
    Node *pieces[] = {rows_back(graph, state, axis), band};
    Node *window = concat(graph, (Nodes){pieces, 2, 2}, axis);
    PUSH(graph->context, builder->next_states,
         rows_first(graph, slice(graph, window, axis, rows->height, made->held, 1), axis));
    return window;
}

static void size_windows(const Builder *builder, const Rows *reader) {
    for (int i = 0; i < reader->node->input_count; i++) {
        if (!is_streamed(builder->banding, reader, i)) continue;
        const Rows *input = input_rows(builder->banding, reader, i);
        Made *made = made_of(builder, input);
        made->held = larger(made->held, input->start - strip_read(reader, i).first);
        if (!made->padder && reach_of(reader, i).is_padded) made->padder = reader->node;
    }
}

static void build_loop(Builder *builder, const Segment *segment) {
    Graph *graph = builder->graph;
    builder->loop = NEW(graph->context, Loop);
    builder->loop->count = fixed(segment->iterations);
    builder->next_states = (Nodes){0};
    EACH (member, segment->members) size_windows(builder, *member);
    EACH (member, segment->members) {
        Made *made = made_of(builder, *member);
        graph->layer = (*member)->node->layer;
        made->band = make_band(builder, *member);
        made->window = make_window(builder, *member);
    }
    Nodes results = builder->next_states;
    builder->loop->overwritten = results.count;
    EACH (member, segment->members)
        if ((*member)->escapes)
            PUSH(graph->context, results,
                 rows_first(graph, made_of(builder, *member)->band, (*member)->axis));
    Node **history = close_loop(graph, builder->loop, results).items + builder->loop->overwritten;
    EACH (member, segment->members) {
        const Rows *rows = *member;
        if (!rows->escapes) continue;
        Node *all = rows_back(graph, join_axes(graph, *history++, 0, 2), rows->axis);
        made_of(builder, rows)->whole =
            slice(graph, all, rows->axis, -rows->start, rows->node->shape.size[rows->axis], 1);
    }
}

static void repeat_node(const Builder *builder, const Rows *rows) {
    const Node *node = rows->node;
    Node **inputs = NEW_ARRAY(builder->graph->context, Node *, node->input_count);
    for (int i = 0; i < node->input_count; i++)
        inputs[i] = made_of(builder, input_rows(builder->banding, rows, i))->whole;
    builder->graph->layer = node->layer;
    made_of(builder, rows)->whole = with_inputs(builder->graph, node, inputs);
}

static int by_phase(const void *a, const void *b) {
    const Rows *left = *(const Rows *const *)a, *right = *(const Rows *const *)b;
    if (left->phase != right->phase) return left->phase - right->phase;
    return left->node->id - right->node->id;
}

Nodes split_into_bands(Graph *graph, Nodes roots, Bands bands, Plan *plan) {
    if (!bands.least_bytes) return roots;
    const Banding banding = find_rows(graph, roots);
    plan->largest_whole_image = choose_segments(&banding, bands);
    const int count = banding.nodes.count;
    const Rows **order = NEW_ARRAY(graph->context, const Rows *, count);
    for (int i = 0; i < count; i++) order[i] = &banding.rows[i];
    qsort(order, (size_t)count, sizeof *order, by_phase);

    /* As in `rewrite`, but in another order. A loop comes at its last member, and so after all that
     * it reads. Nothing else in its phase reads it. */
    graph->simplify = simplify_node;
    graph->shared_count = graph->shared_capacity = 0;
    Builder builder = {graph, &banding, .made = NEW_ARRAY(graph->context, Made, count)};
    for (int i = 0; i < count; i++) {
        const Segment *segment = order[i]->segment;
        if (!segment)
            repeat_node(&builder, order[i]);
        else if (order[i] == segment->members.items[segment->members.count - 1])
            build_loop(&builder, segment);
    }
    graph->simplify = NULL;

    Nodes rebuilt = {0};
    EACH (root, roots)
        PUSH(graph->context, rebuilt, builder.made[position_in(banding.nodes, *root)].whole);
    return rebuilt;
}
