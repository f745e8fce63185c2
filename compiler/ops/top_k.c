/* The k largest elements of each row, by fixed patterns of comparisons.
 *
 * A short row is ranked by comparing every pair. A long one is first thinned by a tournament, in
 * linear time. Both take the square of k, so a large k goes through a bitonic network instead. */
#include <inttypes.h>
#include <math.h>

#include "graph/build.h"
#include "graph/view.h"
#include "ops/coordinates.h"
#include "ops/index.h"
#include "ops/operator.h"

/* The larger key comes first, and of equal keys the lower id. No key is NaN, and the ids in a row
 * differ, but for those of padding, which comes last. */
typedef struct {
    Node *key, *id;
} Entries;

static Node *precedes(Graph *graph, Entries a, Entries b) {
    Node *wins_tie = binary(graph, F_AND, binary(graph, F_EQUAL, a.key, b.key),
                            binary(graph, F_LESS, a.id, b.id));
    return binary(graph, F_OR, binary(graph, F_LESS, b.key, a.key), wins_tie);
}

static Entries either(Graph *graph, Node *condition, Entries a, Entries b) {
    return (Entries){where(graph, condition, a.key, b.key), where(graph, condition, a.id, b.id)};
}

static Entries reshaped(Graph *graph, Entries entries, Shape shape) {
    return (Entries){reshape(graph, entries.key, shape), reshape(graph, entries.id, shape)};
}

/* A shape with the rows of `x`, and then those sizes. */
#define ROWS_OF(x, ...)                                                                            \
    with_rows(x, (Shape){COUNT_OF(((int64_t[]){0, __VA_ARGS__})), {0, __VA_ARGS__}})

static Shape with_rows(const Node *x, Shape shape) {
    set_size(&shape, 0, size_at(x->shape, 0));
    return shape;
}

static Node *pad_rows(Graph *graph, Node *x, int64_t length, double value) {
    const Shape rest = ROWS_OF(x, length - x->shape.size[1]);
    Node *pieces[] = {x, literal(graph, x->dtype, rest, number_of(value, x->dtype))};
    return concat(graph, (Nodes){pieces, 2, 2}, 1);
}

static Entries padded(Graph *graph, Entries entries, int64_t length) {
    return (Entries){pad_rows(graph, entries.key, length, -INFINITY),
                     pad_rows(graph, entries.id, length, INFINITY)};
}

/* An entry's rank is the number of those that precede it. */
static Node *select_by_rank(Graph *graph, Entries entries, int64_t k) {
    const int64_t length = entries.key->shape.size[1];
    const Dtype dtype = entries.id->dtype;
    const Shape across = ROWS_OF(entries.key, 1, length), down = ROWS_OF(entries.key, length, 1);
    Node *ahead = precedes(graph, reshaped(graph, entries, down), reshaped(graph, entries, across));
    Node *ranks = reshape(graph, sum(graph, cast(graph, ahead, dtype), axis_bit(1)), down);
    Node *matches = binary(graph, F_EQUAL, ranks, iota(graph, dtype, (Shape){1, {k}}));
    Node *columns = where_else_zero(graph, matches, iota(graph, dtype, (Shape){2, {length, 1}}));
    return pick(graph, sum(graph, columns, axis_bit(1)), 1, 0);
}

/* The columns of the first k entries of each row, in order. A row is dealt into groups. Its first k
 * entries all lie in the k groups whose own winners come first, so two shorter selections remain:
 * among the winners, and among the members of those groups. */
static Node *select_by_tournament(Graph *graph, Entries entries, int64_t k) {
    enum { SHORT_ROW = 16, FEW_PAIRS = 1 << 16 }; /* where more steps would save nothing */
    const int64_t rows = entries.key->shape.size[0], length = entries.key->shape.size[1];
    if (length < 3 * k || length <= SHORT_ROW || length <= FEW_PAIRS / length / larger(rows, 1))
        return select_by_rank(graph, entries, k);
    const int64_t members = llround(sqrt((double)length / (double)k));
    const int64_t groups = divide_up(length, members);
    entries = padded(graph, entries, members * groups);

    const Entries dealt = reshaped(graph, entries, ROWS_OF(entries.key, members, groups));
    Entries winners = {.key = reduce(graph, F_MAX, dealt.key, axis_bit(1))};
    Node *ids = where(graph, binary(graph, F_EQUAL, dealt.key, winners.key), dealt.id,
                      like(graph, dealt.id, INFINITY));
    winners.id = reduce(graph, F_MIN, ids, axis_bit(1));
    Node *best =
        select_by_tournament(graph, reshaped(graph, winners, ROWS_OF(entries.key, groups)), k);

    Node *member = iota(graph, best->dtype, (Shape){2, {members, 1}});
    Node *columns =
        add(graph, insert_axis(graph, best, 1), by_value(graph, F_MUL, member, (double)groups));
    columns = join_axes(graph, columns, 1, 3);
    const Entries finalists = {gather_in_rows(graph, entries.key, columns),
                               gather_in_rows(graph, entries.id, columns)};
    return gather_in_rows(graph, columns, select_by_tournament(graph, finalists, k));
}

/* The network numbers a row's entries with their bits reversed. Its nearest pairs, which it
 * compares most often, then lie far apart, and whole vectors are exchanged.
 *
 * This is one stage of merging runs of `run` entries: it orders the pairs that are `distance`
 * apart. Every other run is sorted backward, so that two neighbours make a bitonic sequence. */
static Entries exchange(Graph *graph, Entries entries, int64_t run, int64_t distance) {
    enum { VECTOR = 16 };
    const Shape flat = entries.key->shape;
    const int64_t gap = flat.size[1] / distance / 2;
    /* So many entries in a row go in one direction. The table spells out short stretches. */
    const int64_t stretch = run < flat.size[1] ? flat.size[1] / run / 2 : gap;
    const int64_t inner = stretch < VECTOR ? 1 : stretch;
    const int64_t period = smaller(gap / inner, inner == 1 ? 2 * VECTOR : 2);
    bool *takes_second = NEW_ARRAY(graph->context, bool, 2 * period);
    for (int64_t i = 0; i < 2 * period; i++)
        takes_second[i] = i / period != i % period * inner / stretch % 2;

    const Shape pairs = ROWS_OF(entries.key, distance, 2, gap / period / inner, period, inner);
    const Entries own = reshaped(graph, entries, pairs);
    const Entries other = {flip(graph, own.key, axis_bit(2)), flip(graph, own.id, axis_bit(2))};
    Node *stays = binary(graph, F_NOT_EQUAL, precedes(graph, own, other),
                         constant(graph, BOOL, (Shape){4, {2, 1, period, 1}}, takes_second));
    return reshaped(graph, either(graph, stays, own, other), flat);
}

static Entries merge_runs(Graph *graph, Entries entries, int64_t run) {
    for (int64_t distance = run / 2; distance >= 1; distance /= 2)
        entries = exchange(graph, entries, run, distance);
    return entries;
}

/* Of each two neighbouring runs, the half that comes first, as a bitonic sequence. */
static Entries drop_losers(Graph *graph, Entries entries, int64_t run) {
    const int64_t length = entries.key->shape.size[1];
    const Entries both = reshaped(graph, entries, ROWS_OF(entries.key, run, 2, length / run / 2));
    const Entries a = {pick(graph, both.key, 2, 0), pick(graph, both.id, 2, 0)},
                  b = {pick(graph, both.key, 2, 1), pick(graph, both.id, 2, 1)};
    return reshaped(graph, either(graph, precedes(graph, a, b), a, b),
                    ROWS_OF(entries.key, length / 2));
}

/* The ids of the first k entries of each row, in order. */
static Node *select_by_network(Graph *graph, Entries entries, int64_t k) {
    const int64_t kept = next_power_of_two(k);
    entries = padded(graph, entries, next_power_of_two(entries.key->shape.size[1]));
    for (int64_t run = 2; run <= kept; run *= 2) entries = merge_runs(graph, entries, run);
    while (entries.key->shape.size[1] > kept)
        entries = merge_runs(graph, drop_losers(graph, entries, kept), kept);
    int64_t *reversed = new_table(graph, k);
    for (int64_t i = 1; i < k; i++) reversed[i] = reversed[i / 2] / 2 + i % 2 * kept / 2;
    return gather(graph, entries.id, constant(graph, I64, (Shape){1, {k}}, reversed), 1);
}

/* An id is the column plus the row's length. A NaN takes an infinite key, and an id that is a
 * length lower or higher, which puts it beyond the true infinities. */
static Entries entries_of(Graph *graph, Node *x, bool smallest) {
    const int64_t length = x->shape.size[1];
    Node *column =
        positions(graph, index_type(saturating_multiply(3, length)), x->shape, axis_bit(1));
    Entries entries = {x, by_value(graph, F_ADD, column, (double)length)};
    if (!is_float(x->dtype)) {
        if (smallest) entries.key = complement(graph, x);
        return entries;
    }
    x = retype(graph, x, working_type(x->dtype));
    entries.key = smallest ? unary(graph, F_NEG, x) : x;
    const Entries beyond = {like(graph, x, smallest ? -INFINITY : INFINITY),
                            by_value(graph, F_ADD, column, smallest ? 2 * (double)length : 0)};
    return either(graph, binary(graph, F_EQUAL, x, x), entries, beyond);
}

static Node *select_columns(Graph *graph, Node *x, int64_t k, bool smallest) {
    enum { LARGEST_TOURNAMENT = 512 };
    if (k == 0) return literal(graph, I64, ROWS_OF(x, 0), (Number){0});
    const Entries entries = entries_of(graph, x, smallest);
    if (k <= LARGEST_TOURNAMENT) return select_by_tournament(graph, entries, k);
    return by_value(graph, F_FMOD, select_by_network(graph, entries, k), (double)x->shape.size[1]);
}

static Value build_top_k(Call *call) {
    Graph *graph = call->graph;
    Node *x = read_tensor(call, "x");
    if (x->dtype == BOOL) x = read_floats(call, "x");
    const int axis = read_axis_or(call, x->shape.rank, -1), last = x->shape.rank - 1;
    const int64_t k = to_integer(call, "k", given(call, "k"), 0, INT64_MAX);
    if (k > fixed_size(graph, x->shape, axis))
        refuse(graph, "k is %" PRId64 ", but axis %d of x %s has only %" PRId64, k, axis,
               format_shape(call->context, x->shape), x->shape.size[axis]);
    x = move_axis(graph, x, axis, last);
    Shape shape = x->shape;
    shape.size[last] = k;
    x = as_matrix(graph, x);
    Node *columns = select_columns(graph, x, k, read_flag(call, "smallest"));
    Node *results[] = {gather_in_rows(graph, x, columns), cast(graph, columns, I64)};
    for (int i = 0; i < COUNT_OF(results); i++)
        results[i] = move_axis(graph, reshape(graph, results[i], shape), last, axis);
    return tensor_record(call->context, "values indices", results);
}

const Operator top_k_operators[] = {
    {"top_k", build_top_k, "x k", .options = "axis smallest"},
    {0},
};
