#include "cpu/tile.h"

#include <assert.h>
#include <inttypes.h>

#include "base/text.h"

/* The innermost loop is unrolled, by at most four, until it has this many multiply-adds. A larger
 * tile gains nothing by it, and has too few registers to spare for a compiler to do it well. */
enum { BODY_SIZE = 12, MOST_UNROLLED = 4 };

typedef struct {
    int axis;
    bool bounded;
    int64_t count, left_step, right_step;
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
                     nest->product->right.address.step[axis]};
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

static void describe_loop(Record *parent, const SumLoop *loop, int64_t step, Text *left,
                          Text *right) {
    Context *context = parent->context;
    Record *record = add_record(parent, "loops");
    const char *index = format(context, "k%d", loop->axis);
    set_text(record, "index", index);
    set_text(record, "start", loop->bounded ? format(context, "start%d", loop->axis) : "0");
    set_text(record, "stop",
             loop->bounded ? format(context, "stop%d", loop->axis)
                           : format(context, "%" PRId64, loop->count));
    set_integer(record, "step", step);
    append_signed(left, loop->left_step, index);
    append_signed(right, loop->right_step, index);
}

/* One multiply-add for each vector: of the left factor at an offset, into a row, by a tap. */
typedef struct {
    int64_t left, row, tap;
} Touch;
typedef LIST(Touch) Touches;

/* By offset, so that each element of the left factor is loaded once. */
static Touches list_touches(const Tile *tile, const Segment *segments, int count) {
    const Tiling *tiling = tile->tiling;
    const Affine *left = &tile->printer->nest->product->left.address;
    Touches touches = {0};
    for (const Segment *segment = segments; segment < segments + count; segment++) {
        const int64_t end_tap = tiling->form.taps > 1 ? segment->end_tap : segment->first_tap + 1;
        for (int64_t tap = segment->first_tap; tap < end_tap; tap++)
            for (int64_t row = segment->first_row; row < segment->end_row; row++) {
                const Touch touch = {
                    (tiling->row_axis < 0 ? 0 : row * left->step[tiling->row_axis]) +
                        (tiling->tap_axis < 0 ? 0 : tap * left->step[tiling->tap_axis]),
                    row, tap};
                PUSH(tile->printer->context, touches, touch);
                Touch *at = &touches.items[touches.count - 1];
                for (; at > touches.items && at[-1].left > touch.left; at--) *at = at[-1];
                *at = touch;
            }
    }
    assert(touches.items); /* A segment has at least one tap and one row. */
    return touches;
}

/* One term of the sum, at these offsets from the pointers `a` and `b`. */
static void describe_term(const Tile *tile, Touches touches, int64_t left, int64_t right, int bank,
                          Record *term) {
    const Tiling *tiling = tile->tiling;
    const int64_t tap_step =
        tiling->tap_axis < 0 ? 0
                             : tile->printer->nest->product->right.address.step[tiling->tap_axis];
    const bool unrolled = tiling->form.taps > 1;
    set_integer(term, "bank", bank);
    Axes loaded = 0;
    Record *load = NULL;
    const int64_t line = CACHE_LINE / dtypes[tile->printer->nest->product->left.buffer->dtype].size;
    int64_t line_start = 0;
    EACH (touch, touches) {
        const int slot = unrolled ? (int)touch->tap : 0;
        if (!has_axis(loaded, slot)) {
            Record *row = add_record(term, "rights");
            set_integer(row, "slot", slot);
            set_integer(row, "offset", right + (touch->tap - touches.items[0].tap) * tap_step);
            loaded |= axis_bit(slot);
        }
        if (touch == touches.items || touch[-1].left != touch->left) {
            load = add_record(term, "lefts");
            set_integer(load, "offset", left + touch->left - touches.items[0].left);
            const bool starts_line = touch == touches.items || touch->left - line_start >= line;
            if (starts_line) line_start = touch->left;
            set_flag(load, "starts_line", starts_line);
        }
        Record *use = add_record(load, "uses");
        set_integer(use, "row", touch->row);
        set_integer(use, "slot", slot);
    }
}

/* Returns the number of banks of accumulators that it uses. */
static int describe_segment(const Tile *tile, SumLoops loops, Touches touches,
                            const char *const *outer, Record *record) {
    Context *context = record->context;
    const Tiling *tiling = tile->tiling;
    const SumLoop last = loops.count ? loops.items[loops.count - 1] : (SumLoop){.count = 1};
    const int64_t body = (int64_t)touches.count * tile->vectors,
                  sums = tile->variant->rows * tile->vectors;
    /* Terms that permute the same vectors would tempt a compiler to keep all those in registers. */
    const bool permutes = tile->printer->nest->product->group_size;
    int64_t unroll =
        last.bounded || permutes ? 1 : smaller(divide_up(BODY_SIZE, body), MOST_UNROLLED);
    if (unroll > 1 && last.count <= MOST_UNROLLED) unroll = last.count;
    while (last.count % unroll) unroll--;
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
    const int64_t right_offset =
        tiling->tap_axis < 0 ? 0 : first.tap * loop_over(tile, tiling->tap_axis).right_step;
    append_signed(&left, first.left, NULL);
    append_signed(&right, right_offset, NULL);
    set_text(record, "left", text_string(&left));
    set_text(record, "right", text_string(&right));
    for (int turn = 0; turn < unroll; turn++) {
        Record *term = add_record(record, "terms");
        describe_term(tile, touches, turn * last.left_step, turn * last.right_step, turn % banks,
                      term);
        if (permutes) set_text(term, "member", format(context, "k%d", last.axis));
    }
    return banks;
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
        if (has_axis(nest->inner, axis)) nest_loop(context, &shared, loop_over(tile, axis));
    Text left = {.context = context}, right = {.context = context};
    append(&left, "left");
    append(&right, "right");
    EACH (loop, shared) describe_loop(record, loop, 1, &left, &right);

    int banks = 1;
    const int together = unrolled ? variant->segments.count : 1;
    for (int index = 0; index < variant->segments.count; index += together) {
        const Segment *segment = &variant->segments.items[index];
        SumLoops loops = {0};
        for (int axis = first_own; axis < nest->shape.rank; axis++) {
            SumLoop loop = loop_over(tile, axis);
            if (axis == tiling->tap_axis)
                loop.count = unrolled ? 1 : segment->end_tap - segment->first_tap;
            if (has_axis(nest->inner, axis)) nest_loop(context, &loops, loop);
        }
        const char *const outer[] = {left.bytes, right.bytes};
        banks =
            (int)larger(banks, describe_segment(tile, loops, list_touches(tile, segment, together),
                                                outer, add_record(record, "segments")));
    }
    set_integer(record, "banks", banks);
}
