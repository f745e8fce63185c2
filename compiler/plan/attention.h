/* Fused attention, which is what an ATTENTION node stands for:
 *
 *     softmax(score(scale * q x k)) x v
 *
 * Its inputs are q as [..., queries, depth], k as [..., depth, keys], v as [..., keys, values], and
 * then each tensor that the score reads, as [..., queries, keys]. The score is any short pointwise
 * function of the product, of the positions and of those tensors, so every kind of mask is computed
 * just as the graph has it. Where the inputs' last two batch axes are the groups of heads and the
 * heads in each, the result may have one axis for both. */
#ifndef NNCC_PLAN_ATTENTION_H
#define NNCC_PLAN_ATTENTION_H

#include "base/text.h"
#include "plan/nest.h"

enum { QUERIES, KEYS, VALUES, FIRST_MASK };

/* What a query gets if its softmax is not defined. */
typedef enum {
    BLIND_GIVES_NAN,
    BLIND_GIVES_ZEROS, /* if every score is minus infinity */
    NAN_GIVES_ZEROS,   /* then, and if one is NaN or infinite */
} Blindness;

typedef LIST(Term) Terms;

typedef struct Attention {
    double scale;
    /* The first is the product, and the last the score. Their variables are the axes of the scores.
     * A load has no access yet: its `number` says which of the inputs it reads. */
    Terms score;
    bool is_monotonic; /* whether a larger product never has a smaller score */
    Blindness blindness;
    Dtype dtype;      /* the half type of both products, or else F32 */
    bool allows_tf32; /* as in a Kernel */
} Attention;

/* The nest's axes are the inputs' batch axes, and then these. Its product has q on the left, k on
 * the right and v as its extra. */
typedef struct {
    int query, value, key, depth;
} AttentionAxes;

static inline AttentionAxes attention_axes(Shape space) {
    return (AttentionAxes){space.rank - 4, space.rank - 3, space.rank - 2, space.rank - 1};
}

/* The shape of the nest that an ATTENTION node becomes. */
static inline Shape attention_space(const Node *node) {
    const Shape q = node->input[QUERIES]->shape, v = node->input[VALUES]->shape;
    Shape space = remove_axes(q, axis_bit(q.rank - 1));
    copy_axis(&space, v, v.rank - 1);
    copy_axis(&space, v, v.rank - 2);
    copy_axis(&space, q, q.rank - 1);
    return space;
}

/* A schedule may split the keys into pieces, for a later step to combine. Each piece then has its
 * own part of the axis of values: its totals, not yet divided, and then these. */
enum { HIGHEST_SCORE, SUM_OF_WEIGHTS, PIECE_STATISTICS };

static inline int64_t count_key_pieces(Shape space, const Schedule *schedule) {
    return schedule->split ? divide_up(space.size[attention_axes(space).key], schedule->split) : 1;
}

/* The length of one value, in a nest. */
static inline int64_t value_length(const Nest *nest) {
    const Schedule *schedule = nest->product->schedule;
    const int64_t width = nest->shape.size[attention_axes(nest->shape).value];
    return schedule->split ? width / count_key_pieces(nest->shape, schedule) - PIECE_STATISTICS
                           : width;
}

static inline bool is_attention(const Nest *nest) {
    return nest->product && same_text(nest->product->schedule->method->kind, "attention");
}

#endif
