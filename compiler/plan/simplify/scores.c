#include "plan/simplify/scores.h"

#include <math.h>

#include "graph/build.h"
#include "graph/evaluate_constant.h"

/* How far into a mask's expression terms are taken. What lies under that is read from memory. */
enum { DEEPEST = 8, MOST_TERMS = 40 };
/* Positions are computed in i32, and an f32 holds those below this exactly. */
enum { LARGEST_INDEX = 1 << 30, EXACT_FLOAT = 1 << 24 };

typedef struct {
    const Rewrite *pass;
    Context *context;
    Shape shape;
    Terms terms;
    Nodes *inputs;
} Scorer;

Seen under_views(Seen seen) {
    while (seen.node->primitive == VIEW && !padded_axes(seen.node)) {
        const Seen view = seen;
        seen.node = view.node->input[0];
        for (int axis = 0; axis < seen.node->shape.rank; axis++)
            seen.at.of[axis] =
                substitute(&view.node->coordinates[axis], view.at.of, view.node->shape.rank);
    }
    return seen;
}

Node *rebuilt_view(const Rewrite *pass, Seen seen, Shape shape) {
    return view(pass->graph, pass->rebuilt[position_in(pass->nodes, seen.node)], shape, seen.at.of);
}

static Seen operand_of(Seen seen, int input) {
    return under_views((Seen){seen.node->input[input], seen.at});
}

/* Constants that are functions of position */

/* Whether a constant's elements are an affine function of their position, in whole numbers. */
static bool is_progression(const Scorer *scorer, Seen seen, Affine *index) {
    const Shape shape = seen.node->shape;
    const Strides strides = row_major(shape);
    const void *bytes = constant_bytes(scorer->context, seen.node);
    Affine own = {0};
    for (int64_t i = 0; i < count_of(shape); i++) {
        const double value = real_of(read_number(bytes, i, seen.node->dtype), seen.node->dtype);
        if (!(fabs(value) < EXACT_FLOAT) || value != floor(value) || (value == 0 && signbit(value)))
            return false;
        if (!i) own.offset = (int64_t)value;
        int64_t expected = own.offset;
        for (int axis = 0; axis < shape.rank; axis++) {
            if (!strides.of[axis]) continue;
            if (i == strides.of[axis]) own.step[axis] = (int64_t)value - own.offset;
            expected += own.step[axis] * (i / strides.of[axis] % shape.size[axis]);
        }
        if (value != (double)expected) return false;
    }
    *index = substitute(&own, seen.at.of, shape.rank);
    return true;
}

/* A matrix that has one value where `index` is negative, and another above that diagonal. */
typedef struct {
    Affine index;
    Number below, above;
} Triangle;

static bool is_triangle(const Scorer *scorer, Seen seen, Triangle *triangle) {
    const Node *node = seen.node;
    const Axes axes = long_axes(node->shape);
    if (node->primitive != CONSTANT || __builtin_popcount(axes) != 2) return false;
    const int row_axis = __builtin_ctz(axes), column_axis = last_axis(axes);
    const int64_t rows = node->shape.size[row_axis], columns = node->shape.size[column_axis];
    const void *bytes = constant_bytes(scorer->context, node);
    *triangle = (Triangle){.below = read_number(bytes, (rows - 1) * columns, node->dtype),
                           .above = read_number(bytes, columns - 1, node->dtype)};
    int64_t diagonal = 1 - rows; /* the least column - row that is above */
    while (diagonal < columns &&
           read_number(bytes, diagonal < 0 ? -diagonal * columns : diagonal, node->dtype).whole ==
               triangle->below.whole)
        diagonal++;
    for (int64_t i = 0; i < rows * columns; i++)
        if (read_number(bytes, i, node->dtype).whole !=
            (i % columns - i / columns < diagonal ? triangle->below : triangle->above).whole)
            return false;
    triangle->index = seen.at.of[column_axis];
    add_scaled(&triangle->index, &seen.at.of[row_axis], -1);
    triangle->index.offset -= diagonal;
    return true;
}

static bool find_index(const Scorer *scorer, Seen seen, int depth, Affine *index);

static bool combine_indices(const Scorer *scorer, Seen seen, int depth, Affine *index) {
    const Function function = seen.node->function;
    Affine operands[2] = {0};
    if (function != F_ADD && function != F_SUB && function != F_MUL && function != F_NEG &&
        function != F_CAST)
        return false;
    for (int i = 0; i < seen.node->input_count; i++)
        if (!find_index(scorer, operand_of(seen, i), depth + 1, &operands[i])) return false;
    *index = (Affine){0};
    if (function != F_MUL) {
        add_scaled(index, &operands[0], function == F_NEG ? -1 : 1);
        add_scaled(index, &operands[1], function == F_SUB ? -1 : 1);
        return true;
    }
    const int factor = !variables_of(&operands[1]) && !operands[1].shift;
    if (variables_of(&operands[factor]) || operands[factor].shift) return false;
    add_scaled(index, &operands[!factor], operands[factor].offset);
    return true;
}

/* Whether a node's value is a small affine function of the positions and the sizes. */
static bool find_index(const Scorer *scorer, Seen seen, int depth, Affine *index) {
    const Node *node = seen.node;
    if (depth == DEEPEST || dtypes[node->dtype].size < 4) return false;
    *index = (Affine){0};
    if (node->primitive == LITERAL) {
        const double value = real_of(node->number, node->dtype);
        if (!(fabs(value) < LARGEST_INDEX) || value != floor(value)) return false;
        index->offset = (int64_t)value;
    } else if (node->primitive == SIZE) {
        add_offset(index, size_of_extent(node->extent));
    } else if (node->primitive == IOTA) {
        *index = address_of(seen.at.of, row_major(node->shape), node->shape.rank);
    } else if (node->primitive == CONSTANT
                   ? !is_progression(scorer, seen, index)
                   : node->primitive != POINTWISE || !combine_indices(scorer, seen, depth, index)) {
        return false;
    }
    const Range range = range_of(index, scorer->shape.size, scorer->shape.rank);
    return larger(-range.low, range.high) < (is_float(node->dtype) ? EXACT_FLOAT : LARGEST_INDEX);
}

/* Terms */

static int push(Scorer *scorer, Term term) {
    PUSH(scorer->context, scorer->terms, term);
    return scorer->terms.count - 1;
}

static int push_literal(Scorer *scorer, Dtype dtype, Number number) {
    return push(scorer, (Term){TERM_LITERAL, working_type(dtype), .number = number});
}

static int push_index(Scorer *scorer, Affine index) {
    return push(scorer, (Term){TERM_INDEX, I32, .access.address = index});
}

/* `limit` is a term, or -1 for 0. Kernels look for this form, to see where the keys end. */
static int push_below(Scorer *scorer, Affine index, int limit) {
    if (limit < 0) limit = push_literal(scorer, I32, (Number){0});
    return push(
        scorer,
        (Term){TERM_APPLY, BOOL, F_LESS, {push_index(scorer, index), limit}, .operand_count = 2});
}

static int push_load(Scorer *scorer, Seen seen) {
    Node *tensor = rebuilt_view(scorer->pass, seen, scorer->shape);
    int input = FIRST_MASK;
    while (input < scorer->inputs->count && scorer->inputs->items[input] != tensor) input++;
    if (input == scorer->inputs->count) PUSH(scorer->context, *scorer->inputs, tensor);
    return push(scorer, (Term){TERM_LOAD, working_type(tensor->dtype), .number.whole = input});
}

static bool fits_lanes(const Node *node) {
    bool fits = dtypes[node->dtype].size <= 4;
    for (int i = 0; i < node->input_count; i++) fits &= dtypes[node->input[i]->dtype].size <= 4;
    return fits;
}

static Term applying(const Node *node) {
    return (Term){TERM_APPLY, node->function == F_CAST ? node->dtype : working_type(node->dtype),
                  node->function, .operand_count = node->input_count};
}

/* Whether a node that is read so would fill the square of the length. */
static bool is_square(const Scorer *scorer, Seen seen) {
    Axes varies = 0;
    for (int axis = 0; axis < seen.node->shape.rank; axis++)
        varies |= variables_of(&seen.at.of[axis]);
    const Axes both =
        axis_range(scorer->shape.rank - 2, scorer->shape.rank) & long_axes(scorer->shape);
    return (varies & both) == both;
}

static int push_node(Scorer *scorer, Seen seen, int depth);

/* A comparison of a position with another, or with an i32; or else -1. */
static int push_comparison(Scorer *scorer, Seen seen, int depth) {
    const Function function = seen.node->function;
    const Seen right = operand_of(seen, 1);
    Affine index, limit;
    if (!find_index(scorer, operand_of(seen, 0), 0, &index)) return -1;
    index.offset -= function == F_LESS_EQUAL;
    if (!find_index(scorer, right, 0, &limit))
        return right.node->dtype == I32
                   ? push_below(scorer, index, push_node(scorer, right, depth + 1))
                   : -1;
    add_scaled(&index, &limit, -1);
    return push_below(scorer, index, -1);
}

/* For a node whose type fits the lanes. */
static int push_node(Scorer *scorer, Seen seen, int depth) {
    const Node *node = seen.node;
    Affine index;
    Triangle triangle;
    if (node->primitive == LITERAL) return push_literal(scorer, node->dtype, node->number);
    if (find_index(scorer, seen, 0, &index)) {
        const int term = push_index(scorer, index);
        return node->dtype == I32
                   ? term
                   : push(scorer, (Term){TERM_APPLY, F32, F_CAST, {term}, .operand_count = 1});
    }
    if (is_triangle(scorer, seen, &triangle)) {
        const int is_below = push_below(scorer, triangle.index, -1);
        if (node->dtype == BOOL && triangle.below.whole && !triangle.above.whole) return is_below;
        const int below = push_literal(scorer, node->dtype, triangle.below),
                  above = push_literal(scorer, node->dtype, triangle.above);
        return push(scorer, (Term){TERM_APPLY,
                                   working_type(node->dtype),
                                   F_SELECT,
                                   {is_below, below, above},
                                   .operand_count = 3});
    }
    if (node->primitive != POINTWISE || depth == DEEPEST || scorer->terms.count > MOST_TERMS)
        return push_load(scorer, seen);
    const bool orders = node->function == F_LESS || node->function == F_LESS_EQUAL;
    const int comparison = orders ? push_comparison(scorer, seen, depth) : -1;
    if (comparison >= 0) return comparison;
    /* Every head would compute a dear function again. */
    enum { CHEAP = 3 };
    if (!fits_lanes(node) || !is_square(scorer, seen) || functions[node->function].cost > CHEAP)
        return push_load(scorer, seen);
    Term term = applying(node);
    for (int i = 0; i < node->input_count; i++)
        term.operand[i] = push_node(scorer, operand_of(seen, i), depth + 1);
    return push(scorer, term);
}

/* Whether a node never falls as that input rises. */
static bool rises_with(const Node *node, const Node *input) {
    const Node *other = node->input[node->input_count > 1 && node->input[0] == input];
    const bool is_positive = other->primitive == LITERAL && other->number.real > 0;
    switch (node->function) {
    case F_ADD:
    case F_MIN:
    case F_MAX:
    case F_SMALLER:
    case F_LARGER:
    case F_SELECT:
    case F_CAST:
    case F_TANH: return true;
    case F_SUB: return node->input[0] == input;
    case F_MUL: return is_positive;
    case F_DIV: return is_positive && node->input[0] == input;
    default: return false;
    }
}

bool read_score(const Rewrite *pass, Nodes path, Shape shape, Coordinates at, Attention *attention,
                Nodes *inputs) {
    Scorer scorer = {pass, pass->graph->context, shape, .inputs = inputs};
    int score = push(&scorer, (Term){TERM_PRODUCT, .dtype = F32});
    attention->is_monotonic = true;
    for (int place = path.count - 2; place >= 0; place--) {
        const Node *node = path.items[place], *earlier = path.items[place + 1];
        if (!fits_lanes(node) || !is_float(node->dtype)) return false;
        Term term = applying(node);
        for (int i = 0; i < node->input_count; i++)
            term.operand[i] = node->input[i] == earlier
                                  ? score
                                  : push_node(&scorer, operand_of((Seen){node, at}, i), 0);
        score = push(&scorer, term);
        attention->is_monotonic &= rises_with(node, earlier);
    }
    attention->score = scorer.terms;
    return true;
}
