#include "graph/evaluate_sizes.h"

#include "graph/evaluate.h"
#include "graph/fraction.h"

enum { MOST_ELEMENTS = 1024 };

typedef struct {
    Graph *graph;
    Nodes nodes;
    Fraction **elements; /* by position in `nodes`; null until they are needed */
} Evaluator;

static Fraction *read_constant(Graph *graph, Node *node) {
    Fraction *elements = NEW_ARRAY(graph->context, Fraction, count_of(node->shape));
    if (too_large_to_evaluate(graph, single(&node))) return elements;
    const Evaluation evaluation = evaluate(graph, single(&node), NULL);
    for (int64_t i = 0; i < count_of(node->shape) && !evaluation.bad_index; i++) {
        const Number number = read_number(evaluation.results[0], i, working_type(node->dtype));
        elements[i] =
            is_float(node->dtype) ? fraction_of(number.real) : whole_fraction(fixed(number.whole));
    }
    return elements;
}

static Fraction element_of(const Evaluator *evaluator, Node *node, int64_t index) {
    Fraction **elements = &evaluator->elements[position_in(evaluator->nodes, node)];
    if (count_of(node->shape) > MOST_ELEMENTS || ranged_axes(node->shape)) return (Fraction){0};
    if (!*elements) *elements = read_constant(evaluator->graph, node);
    return (*elements)[index];
}

static bool is_number(Fraction value) { return value.denominator == 1 && !value.numerator.extent; }

static Fraction apply(const Node *node, const Fraction *operands) {
    const Function function = node->function;
    if (function == F_SELECT)
        return is_number(operands[0]) ? operands[operands[0].numerator.bound ? 1 : 2]
                                      : (Fraction){0};
    if (node->dtype == BOOL && (function == F_AND || function == F_OR))
        return apply_to_fractions(function == F_AND ? F_MIN : F_MAX, operands[0], operands[1]);
    if (node->dtype == BOOL && function == F_NOT)
        return apply_to_fractions(F_SUB, whole_fraction(fixed(1)), operands[0]);
    if (function == F_FMOD && (range_of_size(operands[0].numerator).low < 0 ||
                               range_of_size(operands[1].numerator).low < 0))
        return (Fraction){0};
    const bool converts = function == F_CAST || function == F_RETYPE;
    Fraction result =
        converts ? operands[0] : apply_to_fractions(function, operands[0], operands[1]);
    if (!is_float(node->dtype)) result = truncate_fraction(result);
    /* What would wrap, or lose a unit to rounding, is no size. */
    const DtypeInfo *type = &dtypes[node->dtype];
    const int64_t exact = is_float(node->dtype) ? INT64_C(1) << type->precision : 0;
    const Range range = range_of_size(result.numerator);
    const bool fits =
        range.low >= (exact ? -exact : type->low) && range.high <= (exact ? exact : type->high);
    return fits ? result : (Fraction){0};
}

static int64_t coordinate(Shape shape, int64_t index, int axis) {
    return index / count_over(shape, ~axis_range(0, axis + 1)) % shape.size[axis];
}

static Fraction view_element(const Evaluator *evaluator, const Node *view, int64_t index) {
    Node *x = view->input[0];
    int64_t source = 0;
    for (int own = 0; own < x->shape.rank; own++) {
        int64_t position = view->coordinates[own].offset;
        for (int axis = 0; axis < view->shape.rank; axis++)
            position += view->coordinates[own].step[axis] * coordinate(view->shape, index, axis);
        if (view->coordinates[own].shift || position < 0 || position >= x->shape.size[own])
            return (Fraction){0};
        source = source * x->shape.size[own] + position;
    }
    return element_of(evaluator, x, source);
}

static Fraction reduce_element(const Evaluator *evaluator, const Node *node, int64_t index) {
    Node *x = node->input[0];
    Fraction pair[2] = {0};
    for (int64_t source = 0, terms = 0; source < smaller(count_of(x->shape), MOST_ELEMENTS);
         source++) {
        bool belongs = true;
        for (int axis = 0; axis < x->shape.rank; axis++)
            belongs &= has_axis(node->axes, axis) ||
                       coordinate(x->shape, source, axis) == coordinate(node->shape, index, axis);
        if (!belongs) continue;
        pair[1] = element_of(evaluator, x, source);
        pair[0] = terms++ ? apply(node, pair) : pair[1];
    }
    return pair[0];
}

/* Concatenations and gathers are followed only in vectors. */
static Fraction compute_element(const Evaluator *evaluator, const Node *node, int64_t index) {
    Fraction operands[3] = {0};
    switch (node->primitive) {
    case SIZE: return whole_fraction(size_of_extent(node->extent));
    case POINTWISE:
        for (int i = 0; i < node->input_count; i++)
            operands[i] = element_of(evaluator, node->input[i], index);
        return apply(node, operands);
    case VIEW: return view_element(evaluator, node, index);
    case REDUCE: return reduce_element(evaluator, node, index);
    case CHECK:
    case CUSTOM:
    case RESHAPE: return element_of(evaluator, node->input[0], index);
    case CONCAT:
        for (int i = 0; node->shape.rank == 1; index -= count_of(node->input[i++]->shape))
            if (index < count_of(node->input[i]->shape))
                return element_of(evaluator, node->input[i], index);
        return operands[0];
    case GATHER:
        if (node->input[0]->shape.rank == 1)
            operands[0] = element_of(evaluator, node->input[1], index);
        return is_number(operands[0])
                   ? element_of(evaluator, node->input[0], operands[0].numerator.bound)
                   : (Fraction){0};
    default: return operands[0];
    }
}

const Size *evaluate_sizes(Graph *graph, Node *node) {
    Context *context = graph->context;
    if (!graph->ranges || ranged_axes(node->shape) || count_of(node->shape) > MOST_ELEMENTS)
        return NULL;
    Evaluator evaluator = {graph, reachable(graph, single(&node), 0)};
    evaluator.elements = NEW_ARRAY(context, Fraction *, evaluator.nodes.count);
    EACH (entry, evaluator.nodes)
        if ((*entry)->primitive == ARGUMENT) return NULL;
    for (int position = 0; position < evaluator.nodes.count; position++) {
        const Node *own = evaluator.nodes.items[position];
        if (own->stage == STAGE_BUILD || count_of(own->shape) > MOST_ELEMENTS) continue;
        Fraction *elements = NEW_ARRAY(context, Fraction, count_of(own->shape));
        for (int64_t i = 0; i < count_of(own->shape); i++)
            elements[i] = compute_element(&evaluator, own, i);
        evaluator.elements[position] = elements;
    }
    Size *sizes = NEW_ARRAY(context, Size, count_of(node->shape) + 1);
    for (int64_t i = 0; i < count_of(node->shape); i++) {
        const Fraction element = element_of(&evaluator, node, i);
        if (element.denominator != 1) return NULL;
        sizes[i] = element.numerator;
    }
    return sizes;
}
