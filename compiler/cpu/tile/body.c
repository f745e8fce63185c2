#include "cpu/tile/body.h"

#include <assert.h>
#include <inttypes.h>

#include "base/text.h"

/* The innermost loop is unrolled, by at most four, until it has this many multiply-adds. */
enum { BODY_SIZE = 12, MOST_UNROLLED = 4 };

typedef struct {
    int axis;
    bool bounded;
    int64_t count, left_step, right_step;
    bool is_part; /* of the steps that the bounds cover: those from `first` */
    int64_t first;
} SumLoop;
typedef LIST(SumLoop) SumLoops;

bool is_bounded(const Nest *nest, const Tiling *tiling, int axis) {
    EACH (guard, padding_of(nest))
        if (guard != tiling->row_guard && guarded_axis(nest, guard) == axis) return true;
    return false;
}

static SumLoop loop_over(const Tile *tile, int axis) {
    const Nest *nest = tile->printer->nest;
    return (SumLoop){axis, is_bounded(nest, tile->tiling, axis), nest->shape.size[axis],
                     nest->product->left.address.step[axis],
                     .right_step = nest->product->right.address.step[axis]};
}

/* Adds an inner loop, as part of the last one if memory runs on from that. */
static void nest_loop(Context *context, SumLoops *loops, SumLoop loop) {
    if (loop.count == 1 && !loop.bounded) return;
    SumLoop *last = loops->count ? &loops->items[loops->count - 1] : NULL;
    if (last && !last->bounded && !loop.bounded && last->left_step == loop.count * loop.left_step &&
        last->right_step == loop.count * loop.right_step) {
        loop.count *= last->count;
        *last = loop;
    } else {
        PUSH(context, *loops, loop);
    }
}

static const char *print_bound(Context *context, const SumLoop *loop, const char *name,
                               const char *tighter, int64_t limit) {
    if (!loop->bounded) return format(context, "%" PRId64, limit);
    Text bound = {.context = context};
    append(&bound, "%s%d", name, loop->axis);
    append_signed(&bound, -loop->first, NULL);
    return loop->is_part ? format(context, "%s(%s, %" PRId64 ")", tighter, bound.bytes, limit)
                         : bound.bytes;
}

static void describe_loop(Record *parent, const SumLoop *loop, int64_t step, Text *left,
                          Text *right) {
    Context *context = parent->context;
    Record *record = add_record(parent, "loops");
    const char *index = format(context, "k%d", loop->axis);
    set_text(record, "index", index);
    set_text(record, "start", print_bound(context, loop, "start", "nncc_larger", 0));
    set_text(record, "stop", print_bound(context, loop, "stop", "nncc_smaller", loop->count));
    set_integer(record, "step", step);
    append_signed(left, loop->left_step, index);
    append_signed(right, loop->right_step, index);
}

/* One multiply-add for each vector: of the factors at these offsets, into a row. The right factor
 * is held in a `slot`. A second level's rows and slots are numbered after the first's. */
typedef struct {
    int64_t left, right, row;
    int slot;
    int run; /* of the taps that are held at once */
} Touch;
typedef LIST(Touch) Touches;

/* Steps [first, end) of the lag axis serve levels [first_level, end_level). */
typedef struct {
    int64_t first, end;
    int first_level, end_level;
} Phase;

static int64_t step_along(const Access *factor, int axis) {
    return axis < 0 ? 0 : factor->address.step[axis];
}

/* Under a stride of two, even and odd taps have no load in common, so they make the best runs. */
static int run_of(const Tile *tile, int64_t tap) {
    const Tiling *tiling = tile->tiling;
    const Nest *nest = tile->printer->nest;
    if (tiling->form.taps == 1 || tiling->form.taps == nest->shape.size[tiling->tap_axis]) return 0;
    const int64_t *step = nest->product->left.address.step;
    const bool alternates = step[tiling->row_axis] == 2 * step[tiling->tap_axis];
    return (int)(alternates ? tap % 2 : tap / tiling->form.taps);
}

static Touch touch_at(const Tile *tile, Phase phase, int level, int64_t tap, int64_t row) {
    const Tiling *tiling = tile->tiling;
    const NestProduct *product = tile->printer->nest->product;
    const Access *left = &product->left, *right = &product->right;
    return (Touch){
        row * step_along(left, tiling->row_axis) + tap * step_along(left, tiling->tap_axis) +
            phase.first * step_along(left, tiling->lag_axis),
        tap * step_along(right, tiling->tap_axis) +
            (phase.first - level * tiling->lag) * step_along(right, tiling->lag_axis),
        level * tile->variant->rows + row,
        tiling->form.taps > 1 ? level * tiling->form.taps + (int)tap : 0, run_of(tile, tap)};
}

/* By offset, so that each element of the left factor is loaded once in a run. */
static bool follows(const Touch *a, const Touch *b) {
    return a->run != b->run ? a->run > b->run : a->left > b->left;
}

static void insert_touch(Context *context, Touches *touches, Touch touch) {
    PUSH(context, *touches, touch);
    Touch *at = &touches->items[touches->count - 1];
    for (; at > touches->items && follows(&at[-1], &touch); at--) *at = at[-1];
    *at = touch;
}

static Touches list_touches(const Tile *tile, Phase phase, const Segment *segments, int count) {
    Touches touches = {0};
    for (const Segment *segment = segments; segment < segments + count; segment++) {
        const int64_t end_tap =
            tile->tiling->form.taps > 1 ? segment->end_tap : segment->first_tap + 1;
        for (int level = phase.first_level; level < phase.end_level; level++)
            for (int64_t tap = segment->first_tap; tap < end_tap; tap++)
                for (int64_t row = segment->first_row; row < segment->end_row; row++)
                    insert_touch(tile->printer->context, &touches,
                                 touch_at(tile, phase, level, tap, row));
    }
    assert(touches.items); /* A segment has at least one tap and one row. */
    return touches;
}

/* On AVX-512 a multiply-add can load and broadcast an element itself, which halves the instructions
 * of a tile that is one vector wide. */
static bool can_broadcast_in_place(const Tile *tile) {
    return tile->isa->vector_bytes == CACHE_LINE && tile->vectors == 1 &&
           !tile->tiling->form.paired && !tile->printer->nest->product->group_size;
}

/* One term of the sum, at these offsets from the pointers `a` and `b`. A load that is `afresh`
 * hides from the compiler which earlier ones it and those after it repeat. */
static void describe_term(const Tile *tile, Touches touches, int64_t left, int64_t right,
                          bool afresh, Record *term) {
    Axes loaded = 0;
    Record *load = NULL;
    const int64_t line = CACHE_LINE / dtypes[tile->printer->nest->product->left.buffer->dtype].size;
    int64_t line_start = 0;
    EACH (touch, touches) {
        if (touch == touches.items || touch[-1].left != touch->left) {
            load = add_record(term, "lefts");
            set_integer(load, "offset", left + touch->left - touches.items[0].left);
            const bool starts_line = touch == touches.items || touch->left - line_start >= line;
            if (starts_line) line_start = touch->left;
            set_flag(load, "starts_line", starts_line);
            const bool is_shared =
                touch + 1 < touches.items + touches.count && touch[1].left == touch->left;
            set_flag(load, "in_place", !is_shared && can_broadcast_in_place(tile));
        }
        if (touch == touches.items ? afresh : touch[-1].run != touch->run)
            set_flag(load, "afresh", true);
        if (!has_axis(loaded, touch->slot)) {
            Record *row = add_record(load, "rights");
            set_integer(row, "slot", touch->slot);
            set_integer(row, "offset", right + touch->right - touches.items[0].right);
            loaded |= axis_bit(touch->slot);
        }
        Record *use = add_record(load, "uses");
        set_integer(use, "row", touch->row);
        set_integer(use, "slot", touch->slot);
    }
}

/* Whether a tile on AVX2 broadcasts each element for one term alone. Its sums may leave it only one
 * register for those, and one for each vector of the panel. */
static bool is_tight(const Tile *tile) {
    return has_half_lines(tile->isa) && !tile->tiling->form.paired && tile->tiling->form.taps == 1;
}

/* Whether to unroll the innermost loop whatever the size of its body. A tight tile has so few
 * multiply-adds that counting and branching take a share of the decoder, which a core's other
 * thread may want too. If rows had elements in common, a compiler would keep those, and spill. */
static bool always_unrolls(const Tile *tile, SumLoop loop) {
    enum { LONG_LOOP = 16 };
    const Tiling *tiling = tile->tiling;
    const Access *left = &tile->printer->nest->product->left;
    const int64_t slide = magnitude(step_along(left, tiling->row_axis)),
                  step = magnitude(loop.left_step);
    return is_tight(tile) && !loop.bounded && loop.count >= LONG_LOOP &&
           (slide >= MOST_UNROLLED * step || step >= tile->variant->rows * slide);
}

/* Returns the number of banks of accumulators that it uses. */
static int describe_segment(const Tile *tile, SumLoops loops, Touches touches,
                            const char *const *outer, Record *record) {
    Context *context = record->context;
    const SumLoop last = loops.count ? loops.items[loops.count - 1] : (SumLoop){.count = 1};
    const int64_t body = (int64_t)touches.count * tile->vectors,
                  sums = tile->variant->rows * tile->vectors;
    /* Terms that permute the same vectors would tempt a compiler to keep all those in registers. */
    const bool permutes = tile->printer->nest->product->group_size;
    int64_t unroll =
        last.bounded || permutes ? 1 : smaller(divide_up(BODY_SIZE, body), MOST_UNROLLED);
    if (always_unrolls(tile, last)) unroll = MOST_UNROLLED;
    if (unroll > 1 && last.count <= MOST_UNROLLED) unroll = last.count;
    while (last.count % unroll) unroll--;
    /* In a short loop too, a compiler would keep loads that a sliding window repeats. */
    const bool afresh = permutes || (tile->tiling->form.taps == 1 && last.count <= MOST_UNROLLED &&
                                     tile->variant->rows > 1);
    /* With too few accumulators to hide the latency, terms take turns among several sets. */
    const int banks = (int)smaller(unroll, divide_up(ENOUGH_SUMS, sums));

    Text left = {.context = context}, right = {.context = context};
    append(&left, "%s", outer[0]);
    append(&right, "%s", outer[1]);
    EACH (loop, loops) {
        const bool innermost = loop == &loops.items[loops.count - 1];
        if (!innermost || loop->bounded || unroll < loop->count)
            describe_loop(record, loop, innermost ? unroll : 1, &left, &right);
    }
    const Touch first = touches.items[0];
    append_signed(&left, first.left, NULL);
    append_signed(&right, first.right, NULL);
    set_text(record, "left", text_string(&left));
    set_text(record, "right", text_string(&right));
    for (int turn = 0; turn < unroll; turn++) {
        Record *term = add_record(record, "terms");
        describe_term(tile, touches, turn * last.left_step, turn * last.right_step, afresh, term);
        set_integer(term, "bank", turn % banks);
        if (permutes) set_text(term, "member", format(context, "k%d", last.axis));
    }
    return banks;
}

/* The same, for any length: the last term of an odd loop goes apart, so that the rest unrolls. */
static int describe_segments(const Tile *tile, SumLoops loops, Touches touches,
                             const char *const *outer, Record *parent) {
    SumLoop *last = loops.count ? &loops.items[loops.count - 1] : NULL;
    const bool peels = last && always_unrolls(tile, *last) && last->count % 2 && last->count % 3;
    if (peels) last->count--;
    const int banks = describe_segment(tile, loops, touches, outer, add_record(parent, "segments"));
    if (!peels) return banks;
    EACH (touch, touches) {
        touch->left += last->count * last->left_step;
        touch->right += last->count * last->right_step;
    }
    loops.count--;
    return (int)larger(
        banks, describe_segment(tile, loops, touches, outer, add_record(parent, "segments")));
}

/* The loops of one segment, over the reduced axes from `first_axis` on. */
static SumLoops own_loops(const Tile *tile, int first_axis, Phase phase, const Segment *segment) {
    const Nest *nest = tile->printer->nest;
    const Tiling *tiling = tile->tiling;
    SumLoops loops = {0};
    for (int axis = first_axis; axis < nest->shape.rank; axis++) {
        SumLoop loop = loop_over(tile, axis);
        if (axis == tiling->tap_axis)
            loop.count = tiling->form.taps > 1 ? 1 : segment->end_tap - segment->first_tap;
        if (tiling->lag && axis == tiling->lag_axis) {
            loop.is_part = true;
            loop.first = phase.first;
            loop.count = phase.end - phase.first;
        }
        if (has_axis(nest->reduced, axis)) nest_loop(tile->printer->context, &loops, loop);
    }
    return loops;
}

void describe_tile(const Tile *tile, Record *record) {
    Context *context = record->context;
    const Nest *nest = tile->printer->nest;
    const Tiling *tiling = tile->tiling;
    const Variant *variant = tile->variant;
    const bool unrolled = tiling->form.taps > 1;
    /* Loops outside the taps are shared by all segments. */
    const int first_own = unrolled || variant->segments.count <= 1 ? 0 : tiling->tap_axis;
    SumLoops shared = {0};
    for (int axis = 0; axis < first_own; axis++)
        if (has_axis(nest->reduced, axis)) nest_loop(context, &shared, loop_over(tile, axis));
    Text left = {.context = context}, right = {.context = context};
    append(&left, "left");
    append(&right, "right");
    EACH (loop, shared) describe_loop(record, loop, 1, &left, &right);

    const char *const outer[] = {left.bytes, right.bytes};
    const int64_t lag = tiling->lag, taps = lag ? nest->shape.size[tiling->lag_axis] : 0;
    const Phase phases[] = {{0, lag, 0, 1}, {lag, taps, 0, 2}, {taps, taps + lag, 1, 2}};
    int banks = 1;
    const int together = unrolled ? variant->segments.count : 1;
    for (const Phase *phase = phases; phase < phases + (lag ? COUNT_OF(phases) : 1); phase++)
        for (int index = 0; index < variant->segments.count; index += together) {
            const Segment *segment = &variant->segments.items[index];
            const int used =
                describe_segments(tile, own_loops(tile, first_own, *phase, segment),
                                  list_touches(tile, *phase, segment, together), outer, record);
            banks = (int)larger(banks, used);
        }
    set_integer(record, "banks", banks);
    set_flag(record, "reuses_registers", variant->segments.count && is_tight(tile));
}
