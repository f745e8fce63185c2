/* Einstein summation. The operands are multiplied two at a time, as matrices, and an axis is summed
 * as soon as nothing else needs it. */
#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "graph/build.h"
#include "graph/view.h"
#include "ops/operator.h"

/* A label is a number: the axes under an ellipsis, aligned at their end, and then the letters. */
static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
enum { FIRST_LETTER = MAX_DECLARED_RANK, LABEL_COUNT = FIRST_LETTER + sizeof letters - 1 };

typedef uint64_t Labels; /* a bit for each */

static Labels label_bit(int label) { return (Labels)1 << label; }

typedef struct {
    int rank, label[MAX_DECLARED_RANK];
} Subscripts;

/* A tensor whose axes all have different labels, and none of size 1. */
typedef struct {
    Node *tensor;
    Subscripts axes;
} Factor;

typedef struct {
    const Call *call;
    Size size[LABEL_COUNT];
    int uses[LABEL_COUNT];
    LIST(Factor) factors;
    Subscripts result;
} Einsum;

static void add_label(const Einsum *einsum, Subscripts *subscripts, int label) {
    if (subscripts->rank == MAX_DECLARED_RANK)
        refuse(einsum->call->graph, "the equation needs a tensor of more than %d axes",
               MAX_DECLARED_RANK);
    subscripts->label[subscripts->rank++] = label;
}

static Labels labels_of(Subscripts subscripts) {
    Labels labels = 0;
    for (int axis = 0; axis < subscripts.rank; axis++) labels |= label_bit(subscripts.label[axis]);
    return labels;
}

/* Appends those of `from` that are among `wanted`. */
static void add_labels(const Einsum *einsum, Subscripts *to, Subscripts from, Labels wanted) {
    for (int axis = 0; axis < from.rank; axis++)
        if (wanted & label_bit(from.label[axis])) add_label(einsum, to, from.label[axis]);
}

static Size count_labelled(const Einsum *einsum, Labels labels) {
    Size count = fixed(1);
    for (int label = 0; label < LABEL_COUNT; label++)
        if (labels & label_bit(label)) count = size_multiply(count, einsum->size[label]);
    return count;
}

static Shape shape_of(const Einsum *einsum, Subscripts subscripts) {
    Shape shape = {0};
    for (int axis = 0; axis < subscripts.rank; axis++)
        add_size(&shape, einsum->size[subscripts.label[axis]]);
    return shape;
}

/* `factor` with the axes of `wanted`. It is broadcast along a label that it lacks. */
static Node *arranged(const Einsum *einsum, Factor factor, Subscripts wanted) {
    Coordinates at = {0};
    for (int axis = 0; axis < factor.axes.rank; axis++)
        for (int i = 0; i < wanted.rank; i++)
            if (wanted.label[i] == factor.axes.label[axis]) at.of[axis] = variable(i);
    return view(einsum->call->graph, factor.tensor, shape_of(einsum, wanted), at.of);
}

/* Drops the axes of size 1, and replaces two of one label by their diagonal. That is a slice
 * of the joined axes, since a view that repeats an axis would have no gradient. */
static Factor take_diagonals(const Einsum *einsum, Factor factor) {
    Graph *graph = einsum->call->graph;
    Factor distinct = {factor.tensor, {0}};
    for (int i = 0; i < factor.axes.rank; i++) {
        const int label = factor.axes.label[i], axis = distinct.axes.rank;
        const int64_t size = distinct.tensor->shape.size[axis];
        int earlier = 0;
        while (earlier < axis && distinct.axes.label[earlier] != label) earlier++;
        if (size == 1) {
            distinct.tensor = pick(graph, distinct.tensor, axis, 0);
        } else if (earlier == axis) {
            add_label(einsum, &distinct.axes, label);
        } else {
            fixed_size(graph, distinct.tensor->shape, axis);
            Node *square = move_axis(graph, distinct.tensor, axis, earlier + 1);
            distinct.tensor = slice(graph, join_axes(graph, square, earlier, earlier + 2), earlier,
                                    0, size, size + 1);
        }
    }
    return distinct;
}

/* An ellipsis in `text` stands for `unnamed` axes. */
static Subscripts parse_subscripts(const Einsum *einsum, const char *text, int unnamed) {
    Subscripts subscripts = {0};
    const char *ellipsis = strstr(text, "...");
    for (const char *at = text; *at; at++) {
        if (at == ellipsis) {
            for (int i = unnamed; i > 0; i--) add_label(einsum, &subscripts, FIRST_LETTER - i);
            at += 2;
        } else if (strchr(letters, *at)) {
            add_label(einsum, &subscripts, FIRST_LETTER + (int)(strchr(letters, *at) - letters));
        } else {
            refuse(einsum->call->graph, "the term '%s' may hold only letters and one '...'",
                   printable(einsum->call->context, text));
        }
    }
    return subscripts;
}

static void add_operand(Einsum *einsum, const char *term, Node *x) {
    const Call *call = einsum->call;
    const int unnamed = x->shape.rank - parse_subscripts(einsum, term, 0).rank;
    if (unnamed < 0 || (unnamed > 0 && !strstr(term, "...")))
        refuse(call->graph, "the term '%s' does not suit its operand's shape, %s", term,
               format_shape(call->context, x->shape));
    const Factor operand = {x, parse_subscripts(einsum, term, unnamed)};
    for (int axis = 0; axis < x->shape.rank; axis++) {
        const int label = operand.axes.label[axis];
        const Size size = size_at(x->shape, axis), known = einsum->size[label];
        einsum->uses[label]++;
        if (size.bound == 1) continue;
        if (known.bound != 1 && !same_size(known, size))
            refuse(call->graph, "axis %d of the term '%s' has size %s, but %s elsewhere", axis,
                   term, format_size(call->context, size, NULL),
                   format_size(call->context, known, NULL));
        einsum->size[label] = size;
    }
    PUSH(call->context, einsum->factors, take_diagonals(einsum, operand));
}

/* Without a `term`, the result has the ellipsis, and then the letters that are used once. */
static void set_result(Einsum *einsum, const char *term) {
    int unnamed = 0;
    for (int label = 0; label < FIRST_LETTER; label++) unnamed += einsum->uses[label] > 0;
    einsum->result = parse_subscripts(einsum, term ? term : "...", unnamed);
    for (int label = FIRST_LETTER; label < LABEL_COUNT && !term; label++)
        if (einsum->uses[label] == 1) add_label(einsum, &einsum->result, label);
    Labels seen = 0;
    for (int axis = 0; axis < einsum->result.rank; axis++) {
        const int label = einsum->result.label[axis];
        if (!einsum->uses[label] || seen & label_bit(label))
            refuse(einsum->call->graph, "the result's '%c' %s", letters[label - FIRST_LETTER],
                   einsum->uses[label] ? "is repeated" : "is in no operand");
        seen |= label_bit(label);
    }
}

/* The labels of the result, and of all the factors but two. */
static Labels needed_without(const Einsum *einsum, int first, int second) {
    Labels needed = labels_of(einsum->result);
    for (int i = 0; i < einsum->factors.count; i++)
        if (i != first && i != second) needed |= labels_of(einsum->factors.items[i].axes);
    return needed;
}

static Factor sum_others(const Einsum *einsum, Factor factor, Labels needed) {
    Graph *graph = einsum->call->graph;
    Axes summed = 0;
    for (int axis = 0; axis < factor.axes.rank; axis++)
        if (!(needed & label_bit(factor.axes.label[axis]))) summed |= axis_bit(axis);
    Subscripts kept = {0};
    add_labels(einsum, &kept, factor.axes, needed);
    return (Factor){reshape(graph, sum(graph, factor.tensor, summed), shape_of(einsum, kept)),
                    kept};
}

/* `factor` as a batch of matrices. `order` gives the order of the labels within each group. */
static Node *as_matrices(const Einsum *einsum, Factor factor, Subscripts batch,
                         const Subscripts order[2], const Labels groups[2]) {
    Subscripts axes = batch;
    Shape shape = shape_of(einsum, batch);
    for (int i = 0; i < 2; i++) {
        add_labels(einsum, &axes, order[i], groups[i]);
        add_size(&shape, count_labelled(einsum, groups[i]));
    }
    return reshape(einsum->call->graph, arranged(einsum, factor, axes), shape);
}

static Factor contract(const Einsum *einsum, Factor a, Factor b, Labels needed) {
    Graph *graph = einsum->call->graph;
    const Labels shared = labels_of(a.axes) & labels_of(b.axes), summed = shared & ~needed;
    const Labels rows = labels_of(a.axes) & ~shared, columns = labels_of(b.axes) & ~shared;
    if (!summed || !(rows | columns)) {
        Subscripts all = a.axes;
        add_labels(einsum, &all, b.axes, columns);
        Node *terms = multiply(graph, arranged(einsum, a, all), arranged(einsum, b, all));
        return sum_others(einsum, (Factor){terms, all}, needed);
    }
    Subscripts axes = {0};
    add_labels(einsum, &axes, a.axes, shared & needed);
    Node *left =
        as_matrices(einsum, a, axes, (Subscripts[]){a.axes, a.axes}, (Labels[]){rows, summed});
    Node *right =
        as_matrices(einsum, b, axes, (Subscripts[]){a.axes, b.axes}, (Labels[]){summed, columns});
    add_labels(einsum, &axes, a.axes, rows);
    add_labels(einsum, &axes, b.axes, columns);
    return (Factor){reshape(graph, matmul(graph, left, right), shape_of(einsum, axes)), axes};
}

/* Replaces the two factors whose product is smallest by that product. */
static void contract_best_pair(Einsum *einsum) {
    Factor *factors = einsum->factors.items;
    int first = 0, second = 1;
    int64_t least = INT64_MAX;
    for (int i = 0; i < einsum->factors.count; i++) {
        for (int j = i + 1; j < einsum->factors.count; j++) {
            const Labels both = labels_of(factors[i].axes) | labels_of(factors[j].axes);
            const int64_t count = count_labelled(einsum, both & needed_without(einsum, i, j)).bound;
            if (count < least) least = count, first = i, second = j;
        }
    }
    factors[first] =
        contract(einsum, factors[first], factors[second], needed_without(einsum, first, second));
    factors[second] = factors[--einsum->factors.count];
}

static Value build_einsum(Call *call) {
    enum { MOST_OPERANDS = 64 };
    Context *context = call->context;
    Text equation = {.context = context};
    for (const char *at = read_string(call, "equation"); *at; at++)
        if (!isspace((unsigned char)*at)) append_bytes(&equation, at, 1);
    const char *term = text_string(&equation), *arrow = strstr(term, "->");
    Strings terms = {0};
    for (const char *end = arrow ? arrow : term + strlen(term); term <= end;) {
        const size_t length = (size_t)smaller((int64_t)strcspn(term, ","), end - term);
        PUSH(context, terms, format(context, "%.*s", (int)length, term));
        term += length + 1;
    }
    const Nodes operands = read_tensors(call, "operands");
    if (operands.count != terms.count)
        refuse(call->graph, "the equation has %d terms, for %d operands", terms.count,
               operands.count);
    if (operands.count > MOST_OPERANDS)
        refuse(call->graph, "there are %d operands; the limit is %d", operands.count,
               MOST_OPERANDS);

    Einsum einsum = {.call = call};
    for (int label = 0; label < LABEL_COUNT; label++) einsum.size[label] = fixed(1);
    const Call first = call_with(call, "operands[1]", tensor_value(operands.items[0]));
    const Dtype dtype = read_summable(&first, "operands[1]")->dtype;
    for (int i = 0; i < operands.count; i++)
        add_operand(&einsum, terms.items[i],
                    to_typed(call, format(context, "operands[%d]", i + 1),
                             tensor_value(operands.items[i]), dtype));
    set_result(&einsum, arrow ? arrow + 2 : NULL);
    Factor *factors = einsum.factors.items;
    for (int i = 0; i < operands.count; i++)
        factors[i] = sum_others(&einsum, factors[i], needed_without(&einsum, i, i));
    while (einsum.factors.count > 1) contract_best_pair(&einsum);
    return tensor_value(arranged(&einsum, factors[0], einsum.result));
}

const Operator einsum_operators[] = {
    {"einsum", build_einsum, "equation operands", .options = ""},
    {0},
};
