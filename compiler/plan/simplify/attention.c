/* Finds attention: a product, some pointwise work, a softmax along the last axis, and another
 * product, where nothing else needs the scores or the weights. */
#include <float.h>
#include <math.h>

#include "graph/build.h"
#include "plan/passes.h"
#include "plan/simplify/scores.h"
#include "plan/simplify/simplify.h"

static bool applies(const Node *node, Function function) {
    return node->primitive == POINTWISE && node->function == function;
}

static int uses_of(const Rewrite *pass, const Node *node) {
    return pass->uses[position_in(pass->nodes, node)];
}

/* The softmax */

/* What a view repeats along the last axis; or else the node itself. */
static Node *under_spread(Node *node) {
    if (node->primitive != VIEW) return node;
    const Shape own = node->input[0]->shape;
    if (!same_shape(own, collapse_axes(node->shape, axis_bit(node->shape.rank - 1)))) return node;
    for (int axis = 0; axis < own.rank; axis++) {
        const Affine same = own.size[axis] == 1 ? (Affine){0} : variable(axis);
        if (!same_affine(&node->coordinates[axis], &same)) return node;
    }
    return node->input[0];
}

static Node *under_floor(Node *node, double floor) {
    return applies(node, F_LARGER) && is_literal(node->input[0], floor) ? node->input[1] : node;
}

static bool reduces_rows(const Node *node, Function function, const Node *x) {
    return node->primitive == REDUCE && node->function == function && node->input[0] == x &&
           node->axes == axis_bit(x->shape.rank - 1);
}

/* The scores whose softmax is `weights`, or null. */
static Node *find_scores(const Rewrite *pass, Node *weights, Blindness *blindness) {
    /* PyTorch follows a softmax with this, for queries that see no key. Its older exporter writes
     * the zero as a tensor. */
    const Node *test = applies(weights, F_SELECT) ? weights->input[0] : NULL;
    const bool clears = test && applies(test, F_NOT_EQUAL) && test->input[0] == weights->input[2] &&
                        test->input[1] == weights->input[2] &&
                        is_literal(as_literal(pass->graph, weights->input[1]), 0);
    if (uses_of(pass, weights) > 1 || (clears && uses_of(pass, weights->input[2]) > 3)) return NULL;
    if (clears) weights = weights->input[2];
    if (!applies(weights, F_MUL) && !applies(weights, F_DIV)) return NULL;

    Node *powers = weights->input[0], *total = under_spread(weights->input[1]);
    if (weights->function == F_MUL) {
        if (!applies(total, F_DIV) || !is_literal(total->input[0], 1)) return NULL;
        total = total->input[1];
    }
    if (!applies(powers, F_EXP) || !applies(powers->input[0], F_SUB) || uses_of(pass, powers) > 2)
        return NULL;
    Node *scores = powers->input[0]->input[0], *top = under_spread(powers->input[0]->input[1]);
    const bool has_floors = under_floor(total, 1) != total && under_floor(top, -FLT_MAX) != top;
    if (has_floors) total = total->input[1], top = top->input[1];
    *blindness = clears ? NAN_GIVES_ZEROS : has_floors ? BLIND_GIVES_ZEROS : BLIND_GIVES_NAN;
    return reduces_rows(total, F_ADD, powers) && reduces_rows(top, F_MAX, scores) &&
                   uses_of(pass, scores) == 2
               ? scores
               : NULL;
}

/* Adds the nodes from `node` down to a product, each of which only the one before uses. */
static bool find_path(const Rewrite *pass, Node *node, Nodes *path) {
    enum { LONGEST = 10 };
    PUSH(pass->graph->context, *path, node);
    if (node->primitive == MATMUL) return true;
    for (int i = 0; node->primitive == POINTWISE && path->count < LONGEST && i < node->input_count;
         i++)
        if (uses_of(pass, node->input[i]) == 1 && find_path(pass, node->input[i], path))
            return true;
    path->count--;
    return false;
}

/* The factors */

/* If the node only scales another by a plain number, returns that one and scales `scale` too. */
static const Node *under_scale(const Node *node, double *scale) {
    for (int i = 0; i < 2; i++) {
        if (!applies(node, F_MUL) && !(i && applies(node, F_DIV))) continue;
        const Node *by = node->input[i];
        const double value = by->primitive == LITERAL ? by->number.real : 0;
        const double scaled = node->function == F_MUL ? *scale * value : *scale / value;
        if (!(fabs(scaled) > 0x1p-40 && fabs(scaled) < 0x1p40)) continue;
        *scale = scaled;
        return node->input[!i];
    }
    return NULL;
}

/* Looks through a reshape, if every step stays within one axis of its input. */
static bool under_reshape(Seen *seen, Shape shape) {
    const Node *x = seen->node->input[0];
    const Strides from = row_major(x->shape), to = row_major(seen->node->shape);
    Strides same;
    if (!reshape_strides(x->shape, from, seen->node->shape, &same)) return false;
    const Affine place = address_of(seen->at.of, to, seen->node->shape.rank);
    if (place.shift) return false;
    Seen inner = {x};
    Affine left = place;
    for (int axis = 0; axis < x->shape.rank; axis++) {
        if (!from.of[axis]) continue;
        Affine *own = &inner.at.of[axis];
        own->offset = left.offset / from.of[axis];
        for (int i = 0; i < shape.rank; i++) own->step[i] = left.step[i] / from.of[axis];
        add_scaled(&left, own, -from.of[axis]);
        if (!stays_inside(own, shape, size_at(x->shape, axis))) return false;
    }
    *seen = inner;
    return true;
}

/* Goes down to the tensor that a factor shows, so that a cache is read where it lies. With a
 * `scale`, it goes through scalings too. */
static Seen find_source(Seen seen, Shape shape, double *scale) {
    for (;;) {
        seen = under_views(seen);
        const Node *under = seen.node->is_precaution ? seen.node->input[1]
                            : scale                  ? under_scale(seen.node, scale)
                                                     : NULL;
        if (under)
            seen.node = under;
        else if (seen.node->primitive != RESHAPE || !under_reshape(&seen, shape))
            return seen;
    }
}

/* Exporters repeat each head of keys for its group, by a broadcast and a reshape. Returns the size
 * of that group, or 1. */
static int64_t find_group(const Node *keys, Size heads) {
    double scale = 1;
    while (keys && keys->input_count) {
        const Axes repeated = keys->primitive == RESHAPE
                                  ? uniform_axes(keys->input[0]) & long_axes(keys->input[0]->shape)
                                  : 0;
        const Size group =
            repeated ? size_at(keys->input[0]->shape, last_axis(repeated)) : fixed(1);
        if (repeated)
            return !group.extent && common_factor(heads) % group.bound == 0 ? group.bound : 1;
        keys = keys->primitive == VIEW || keys->primitive == RESHAPE ? keys->input[0]
                                                                     : under_scale(keys, &scale);
    }
    return 1;
}

/* The batch axes of the fused node, and the old ones' coordinates in those. */
typedef struct {
    Shape shape;
    Coordinates at;
} Batch;

static Batch split_heads(const Node *product) {
    const int rank = product->shape.rank - 2;
    Batch batch = {remove_axes(product->shape, ~axis_range(0, rank)), same_coordinates()};
    const bool has_room = rank && product->shape.rank + 3 <= MAX_RANK;
    const int64_t group =
        has_room ? find_group(product->input[1], size_at(product->shape, rank - 1)) : 1;
    if (group == 1) return batch;
    set_size(&batch.shape, rank - 1, size_divide_down(size_at(batch.shape, rank - 1), group));
    batch.at.of[rank - 1].step[rank - 1] = group;
    batch.at.of[rank - 1].step[add_axis(&batch.shape, group)] = 1;
    return batch;
}

/* A matrix, or a batch of them, over the new batch axes. */
static Seen in_batch(const Batch *batch, const Node *matrices, Shape *shape) {
    Seen seen = {matrices, batch->at};
    *shape = batch->shape;
    for (int axis = matrices->shape.rank - 2; axis < matrices->shape.rank; axis++) {
        const int own = copy_axis(shape, matrices->shape, axis);
        seen.at.of[axis] = variable(own);
    }
    for (int axis = 0; axis < matrices->shape.rank; axis++)
        if (matrices->shape.size[axis] == 1) seen.at.of[axis] = (Affine){0};
    return seen;
}

static Node *take_factor(const Rewrite *pass, const Batch *batch, const Node *factor,
                         double *scale) {
    Shape shape;
    const Seen seen = in_batch(batch, factor, &shape);
    return rebuilt_view(pass, find_source(seen, shape, scale), shape);
}

static bool is_plain_product(const Node *node) {
    return node->primitive == MATMUL && working_type(node->dtype) == F32 &&
           node->stage == STAGE_CALL && node->input[1]->primitive != NARROW &&
           node->shape.rank + 2 <= MAX_RANK;
}

typedef struct {
    const Target *target;
    bool allows_tf32;
} Finder;

static Node *fuse_attention(const Rewrite *pass, const Node *node) {
    Graph *graph = pass->graph;
    const Finder *finder = pass->state;
    Attention attention = {.scale = 1, .allows_tf32 = finder->allows_tf32};
    Node *scores =
        is_plain_product(node) ? find_scores(pass, node->input[0], &attention.blindness) : NULL;
    Nodes path = {0};
    if (!scores || !find_path(pass, scores, &path)) return NULL;
    const Node *product = path.items[path.count - 1], *q = product->input[0];
    if (!is_plain_product(product) || q->shape.extent[q->shape.rank - 1] ||
        node->shape.extent[node->shape.rank - 1])
        return NULL;
    while (path.count > 1 && under_scale(path.items[path.count - 2], &attention.scale))
        path.count--;

    attention.dtype = product->dtype == node->dtype ? node->dtype : F32;
    const Batch batch = split_heads(product);
    Nodes inputs = {0};
    PUSH(graph->context, inputs, take_factor(pass, &batch, q, &attention.scale));
    PUSH(graph->context, inputs, take_factor(pass, &batch, product->input[1], &attention.scale));
    PUSH(graph->context, inputs, take_factor(pass, &batch, node->input[1], NULL));
    Shape shape;
    const Coordinates at = in_batch(&batch, scores, &shape).at;
    if (!read_score(pass, path, shape, at, &attention, &inputs)) return NULL;
    in_batch(&batch, node, &shape);
    Node *fused =
        add_node(graph, (Node){ATTENTION, F32, shape, inputs.items, inputs.count,
                               .attention = duplicate(graph->context, &attention, sizeof attention),
                               .stage = STAGE_CALL});
    const bool is_declined =
        fused->primitive == ATTENTION &&
        !finder->target->attention(finder->target, graph->context, fused).method;
    return is_declined ? NULL : reshape(graph, fused, node->shape);
}

/* Takes a reshape that joins the groups of heads into the attention before it, so that what
 * follows can be its epilogue. */
static Node *join_heads(Graph *graph, Node *node) {
    if (node->primitive != RESHAPE || node->input[0]->primitive != ATTENTION) return node;
    Node model = *node->input[0];
    const int rank = model.input[QUERIES]->shape.rank;
    if (rank < 4 || model.shape.rank < rank || model.shape.extent[rank - 3]) return node;
    model.shape = join_axes(graph, node->input[0], rank - 4, rank - 2)->shape;
    return same_shape(model.shape, node->shape) ? add_node(graph, model) : node;
}

static Node *rule(Rewrite *pass, Node *node, Node **inputs) {
    Node *fused = fuse_attention(pass, node);
    if (fused) return join_heads(pass->graph, fused);
    Node *rebuilt = with_inputs(pass->graph, node, inputs);
    const bool is_sole_use = node->input_count && uses_of(pass, node->input[0]) == 1;
    return is_sole_use ? join_heads(pass->graph, rebuilt) : rebuilt;
}

Nodes find_attention(Graph *graph, const Target *target, bool allows_tf32, Nodes roots) {
    const Nodes nodes = reachable(graph, roots, 0);
    bool has_softmax = false;
    EACH (node, nodes) has_softmax |= (*node)->function == F_EXP;
    /* A pass copies the whole graph. */
    if (!target->attention || !has_softmax) return roots;
    Finder finder = {target, allows_tf32};
    return rewrite(&(Rewrite){graph, rule, .state = &finder}, roots);
}
