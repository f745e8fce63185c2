/* Attention and rotary position embeddings. Attention is built as the products and the softmax that
 * define it, which give its value and its gradient. The planner finds them there, as it does in any
 * other graph, and fuses them. */
#include <float.h>
#include <math.h>

#include "graph/build.h"
#include "graph/view.h"
#include "ops/operator.h"
#include "ops/softmax.h"
#include "ops/weak.h"

/* The axes are [..., heads, positions, features], and these count from the end. */
enum { FEATURES = 1, POSITIONS, HEADS };

static Size size_back(const Node *x, int back) { return size_at(x->shape, x->shape.rank - back); }

static Shape resized_back(Shape shape, int back, Size size) {
    set_size(&shape, shape.rank - back, size);
    return shape;
}

/* A cache may be of a half type where the queries are not. */
static Node *read_like_queries(const Call *call, const char *name, const Node *q) {
    Node *x = read_floats(call, name);
    require_rank(call, name, x, q->shape.rank, q->shape.rank);
    if (working_type(x->dtype) != working_type(q->dtype)) return read_typed(call, name, q->dtype);
    return retype(call->graph, x, q->dtype);
}

/* Checks the shapes, and returns how many heads of queries share one of keys. */
static int64_t find_group(const Call *call, const Node *q, const Node *k, const Node *v) {
    Context *context = call->context;
    Size group = fixed(1);
    Shape wanted = resized_back(q->shape, POSITIONS, size_back(k, POSITIONS));
    if (q->shape.rank >= HEADS && !same_size(size_back(q, HEADS), size_back(k, HEADS))) {
        if (!divides_size(size_back(q, HEADS), size_back(k, HEADS), &group) || group.extent ||
            !group.bound)
            refuse(call->graph, "the heads of q %s cannot share those of k %s evenly",
                   format_shape(context, q->shape), format_shape(context, k->shape));
        wanted = resized_back(wanted, HEADS, size_back(k, HEADS));
    }
    require_shape(call, "k", k, wanted);
    require_shape(call, "v", v, resized_back(wanted, FEATURES, size_back(v, FEATURES)));
    return group.bound;
}

/* With an axis for the heads of a group, of that size, after the axis of the groups. */
static Node *in_groups(Graph *graph, Node *x, int64_t size) {
    Shape shape = {0};
    for (int axis = 0; axis < x->shape.rank; axis++) {
        const bool is_split = axis == x->shape.rank - HEADS;
        add_size(&shape, size_divide_down(size_at(x->shape, axis), is_split ? size : 1));
        if (is_split) add_axis(&shape, size);
    }
    return reshape(graph, x, shape);
}

/* As i32, in a shape that broadcasts to the scores. */
static Node *read_count(const Call *call, Shape scores) {
    Graph *graph = call->graph;
    if (!has(call, "count")) return size_value(graph, I32, size_at(scores, scores.rank - 1));
    Node *given = read_tensor(call, "count"), *count = adapt(graph, given, I32);
    if (!count) {
        count = read_indices(call, "count");
        count = by_value(graph, F_MAX, by_value(graph, F_MIN, count, INT32_MAX), 0);
        count = cast(graph, count, I32);
    }
    if (!count->shape.rank) return count;
    if (scores.rank < 3) refuse(graph, "count must be one number, since q has no batch");
    require_shape(call, "count", count, SHAPE(size_at(scores, 0)));
    return reshape(graph, count, collapse_axes(scores, ~axis_bit(0)));
}

/* Whether a key is within the count, and not after the query if that matters. */
static Node *within_count(const Call *call, Shape scores) {
    Graph *graph = call->graph;
    const int query = scores.rank - 2, key = query + 1;
    if (larger(scores.size[query], scores.size[key]) > INT32_MAX / 4)
        refuse(graph, "there are too many positions for a mask: %s",
               format_shape(call->context, scores));
    Node *place = iota(graph, I32, collapse_axes(scores, ~axis_bit(key)));
    if (read_flag(call, "causal")) {
        Node *later =
            flip(graph, iota(graph, I32, collapse_axes(scores, ~axis_bit(query))), axis_bit(query));
        place = add(graph, place, later);
    }
    return binary(graph, F_LESS, place, read_count(call, scores));
}

static Node *hidden_unless(Graph *graph, Node *is_visible, Node *scores) {
    return where(graph, is_visible, scores, like(graph, scores, -INFINITY));
}

/* A weight of 0 would make a NaN of what a hidden key may hold. */
static Node *zeros_unless(Graph *graph, Node *is_seen, Node *x) {
    Node model = *where_else_zero(graph, is_seen, x);
    model.is_precaution = true;
    return add_node(graph, model);
}

/* Each has the rank of the scores, or is null. */
typedef struct {
    Node *bias, *by_mask, *by_count;
} Masks;

static Masks read_masks(const Call *call, Dtype dtype, Shape scores, int64_t group) {
    Graph *graph = call->graph;
    Masks masks = {0};
    if (has(call, "mask")) {
        const bool is_boolean = read_tensor(call, "mask")->dtype == BOOL;
        Node *mask = read_broadcast(call, "mask", is_boolean ? BOOL : dtype, scores);
        masks.bias = is_boolean ? NULL : mask;
        masks.by_mask = is_boolean ? mask : by_value(graph, F_NOT_EQUAL, mask, -INFINITY);
    }
    if (has(call, "count") || read_flag(call, "causal"))
        masks.by_count = within_count(call, scores);
    Node **const all[] = {&masks.bias, &masks.by_mask, &masks.by_count};
    for (int i = 0; i < COUNT_OF(all); i++) {
        if (*all[i]) *all[i] = broadcast(graph, *all[i], scores);
        if (*all[i] && group > 1) *all[i] = in_groups(graph, *all[i], group);
    }
    return masks;
}

/* Whether any query of a group sees a key, as [..., keys, 1]. */
static Node *find_seen(Graph *graph, Masks masks, int64_t group) {
    Node *is_visible = masks.by_mask ? masks.by_mask : masks.by_count;
    if (masks.by_mask && masks.by_count)
        is_visible = binary(graph, F_AND, masks.by_mask, masks.by_count);
    const int key = is_visible->shape.rank - 1;
    const Axes queries = axis_range(key - (group > 1 ? 2 : 1), key);
    Node *any = reduce(graph, F_MAX, cast(graph, is_visible, I32), queries);
    return swap_last_axes(graph, value_by(graph, F_LESS, 0, any));
}

static Value build_attention(Call *call) {
    Graph *graph = call->graph;
    Node *q = read_floats(call, "q");
    require_rank(call, "q", q, 2, MAX_DECLARED_RANK - 1);
    Node *factors[] = {read_like_queries(call, "k", q), read_like_queries(call, "v", q)};
    const int64_t group = find_group(call, q, factors[0], factors[1]),
                  depth = fixed_size(graph, q->shape, q->shape.rank - 1);
    const Shape result = resized_back(q->shape, FEATURES, size_back(factors[1], FEATURES));
    const Masks masks = read_masks(
        call, q->dtype, resized_back(q->shape, FEATURES, size_back(factors[0], POSITIONS)), group);
    const bool may_hide_keys = masks.by_mask || (masks.by_count && has(call, "count"));
    Node *is_seen = may_hide_keys ? find_seen(graph, masks, group) : NULL;
    if (group > 1) q = in_groups(graph, q, group);
    for (int i = 0; i < 2; i++) {
        Node *x = group > 1 ? in_groups(graph, factors[i], 1) : factors[i];
        if (is_seen) x = zeros_unless(graph, is_seen, x);
        factors[i] =
            group > 1 ? broadcast(graph, x, resized_back(x->shape, HEADS, fixed(group))) : x;
    }

    const double scale =
        read_real(call, "scale", 1 / sqrt((double)larger(depth, 1)), -FLT_MAX, FLT_MAX);
    Node *scores =
        by_value(graph, F_MUL, matmul(graph, q, swap_last_axes(graph, factors[0])), scale);
    if (masks.bias) scores = add(graph, scores, masks.bias);
    if (masks.by_mask) scores = hidden_unless(graph, masks.by_mask, scores);
    if (masks.by_count) scores = hidden_unless(graph, masks.by_count, scores);
    Node *weights = softmax_or_zeros(graph, scores, axis_bit(scores->shape.rank - 1));
    return tensor_value(reshape(graph, matmul(graph, weights, factors[1]), result));
}

/* For each pair of features, the angle by which one position turns it. */
static Node *read_frequencies(const Call *call, Dtype dtype, int64_t pairs) {
    if (has(call, "frequencies")) {
        if (has(call, "base")) refuse(call->graph, "give base or frequencies, not both");
        return read_shaped(call, "frequencies", dtype, SHAPE(fixed(pairs)));
    }
    const double base = read_real(call, "base", 10000, DBL_MIN, DBL_MAX);
    void *values = allocate(call->context, (size_t)pairs, sizeof(double));
    for (int64_t pair = 0; pair < pairs; pair++)
        write_number(values, pair, dtype,
                     (Number){.real = pow(base, -(double)pair / (double)pairs)});
    return constant(call->graph, dtype, SHAPE(fixed(pairs)), values);
}

static Value build_rotary(Call *call) {
    Graph *graph = call->graph;
    Node *x = read_floats(call, "x"), *places = read_tensor(call, "positions");
    require_rank(call, "x", x, 1, MAX_DECLARED_RANK);
    const int last = x->shape.rank - 1;
    const int64_t features = fixed_size(graph, x->shape, last),
                  width = read_integer(call, "width", features, 0, features);
    if (width % 2)
        refuse(graph, "it turns pairs of features, but there are %lld", (long long)width);
    const Dtype dtype = working_type(x->dtype);
    Call inner = call_with(call, "positions", tensor_value(cast(graph, places, dtype)));
    places = read_broadcast(&inner, "positions", dtype, remove_axes(x->shape, axis_bit(last)));

    /* The two members of each pair lie along the axis `sides`. */
    const bool is_interleaved = read_flag(call, "interleaved");
    const int sides = last + is_interleaved;
    Node *pairs = unflatten(graph, slice(graph, x, last, 0, width, 1), last,
                            is_interleaved ? width / 2 : 2, is_interleaved ? 2 : width / 2);
    Node *angles = multiply(graph, insert_axis(graph, places, places->shape.rank),
                            read_frequencies(call, dtype, width / 2));
    angles = insert_axis(graph, angles, angles->shape.rank - !is_interleaved);
    Node *signs =
        cast(graph, iota(graph, I32, collapse_axes(pairs->shape, ~axis_bit(sides))), dtype);
    signs = by_value(graph, F_SUB, by_value(graph, F_MUL, signs, 2), 1);
    Node *cosines = unary(graph, F_COS, angles),
         *sines = multiply(graph, unary(graph, F_SIN, angles), signs);
    Node *turned =
        add(graph, multiply(graph, pairs, retype(graph, cosines, x->dtype)),
            multiply(graph, flip(graph, pairs, axis_bit(sides)), retype(graph, sines, x->dtype)));
    Node *pieces[] = {join_axes(graph, turned, last, last + 2),
                      slice(graph, x, last, width, features - width, 1)};
    return tensor_value(concat(graph, (Nodes){pieces, 2, 2}, last));
}

const Operator attention_operators[] = {
    {"attention", build_attention, "q k v", .options = "scale causal mask count"},
    {"rotary", build_rotary, "x positions", .options = "base frequencies width interleaved"},
    {0},
};
