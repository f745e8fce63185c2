/* The loops of one tile over the terms of its sum, and how far they are unrolled. */
#include <assert.h>
#include <inttypes.h>

#include "cpu/tile/tile.h"

/* The innermost loop is unrolled, by at most four, until it has this many multiply-adds. */
enum { BODY_SIZE = 12, MOST_UNROLLED = 4 };
/* A longer innermost loop goes in blocks of about so many terms, each summed from zero, so that
 * few terms are rounded at the size of the whole sum. */
enum { SUM_BLOCK = 256 };

typedef struct {
    int axis;
    bool is_bounded;
    int64_t count, left_step, right_step, table_step;
    int64_t block; /* its length, or 0 */
} SumLoop;
typedef LIST(SumLoop) SumLoops;

/* Where the pointers `a`, `b` and `values` are, as offsets in the two factors and in the table. */
typedef struct {
    const char *left, *right, *table;
} Position;

const char *sum_name(Context *context, int64_t row, int vector, int set) {
    return format(context, set ? "sum%" PRId64 "_%d_%d" : "sum%" PRId64 "_%d", row, vector, set);
}

static int64_t step_along(const Access *factor, int axis) {
    return axis < 0 ? 0 : factor->address.step[axis];
}

/* The loops over the reduced axes from `first_axis` up to `end_axis`, with those merged that memory
 * runs on through. The segment is needed if they include the tap axis. */
static SumLoops list_loops(const Tile *tile, int first_axis, int end_axis, const Segment *segment) {
    const Nest *nest = tile->all->printer->nest;
    const Tiling *tiling = tile->all->tiling;
    SumLoops loops = {0};
    for (int axis = first_axis; axis < end_axis; axis++) {
        SumLoop loop = {axis, is_bounded(nest, tiling, axis), nest->shape.size[axis],
                        step_along(&nest->product->left, axis),
                        .right_step = step_along(&nest->product->right, axis)};
        if (tile->all->table.pointer) loop.table_step = step_along(&nest->product->extra, axis);
        if (axis == tiling->tap_axis)
            loop.count = tiling->shape.taps > 1 ? 1 : segment->end_tap - segment->first_tap;
        if (!has_axis(nest->reduced, axis) || (loop.count == 1 && !loop.is_bounded)) continue;
        SumLoop *last = loops.count ? &loops.items[loops.count - 1] : NULL;
        if (last && !last->is_bounded && !loop.is_bounded &&
            last->left_step == loop.count * loop.left_step &&
            last->right_step == loop.count * loop.right_step &&
            last->table_step == loop.count * loop.table_step) {
            loop.count *= last->count;
            *last = loop;
        } else {
            PUSH(tile->all->printer->context, loops, loop);
        }
    }
    return loops;
}

static const char *moved(Context *context, const char *offset, int64_t step, const char *index) {
    Text text = {.context = context};
    append(&text, "%s", offset);
    append_signed(&text, step, index);
    return text.bytes;
}

/* Gives the record its `loops`, and returns the position inside them. */
static Position describe_loops(SumLoops loops, int64_t unroll, Position at, Record *parent) {
    Context *context = parent->context;
    start_list(parent, "loops");
    EACH (loop, loops) {
        const int64_t step = loop == &loops.items[loops.count - 1] ? unroll : 1;
        if (!loop->is_bounded && step == loop->count) continue;
        const char *index = index_name(context, loop->axis);
        const char *start = loop->is_bounded ? format(context, "start%d", loop->axis) : "0",
                   *stop = loop->is_bounded ? format(context, "stop%d", loop->axis)
                                            : print_integer(context, loop->count);
        if (loop->block) {
            const char *block = block_name(context, index, loop->block);
            add_loop(parent, block, start, stop, loop->block);
            start = block;
            stop = format(context, "nncc_smaller(%s + %" PRId64 ", %s)", block, loop->block, stop);
        }
        add_loop(parent, index, start, stop, step);
        at = (Position){moved(context, at.left, loop->left_step, index),
                        moved(context, at.right, loop->right_step, index),
                        moved(context, at.table, loop->table_step, index)};
    }
    return at;
}

static MultiplyAdd multiply_add_at(const Tile *tile, int64_t tap, int64_t row) {
    const Tiling *tiling = tile->all->tiling;
    const Nest *nest = tile->all->printer->nest;
    const Access *left = &nest->product->left, *right = &nest->product->right;
    const int taps = tiling->shape.taps;
    MultiplyAdd product = {
        row * step_along(left, tiling->row_axis) + tap * step_along(left, tiling->tap_axis),
        tap * step_along(right, tiling->tap_axis), row, .slot = taps > 1 ? (int)tap : 0};
    /* Under a stride of two, even and odd taps have no load in common, so they are the batches. */
    if (taps > 1 && taps < nest->shape.size[tiling->tap_axis])
        product.batch =
            (int)(tiling->shape.slide == 2 * tiling->shape.spacing ? tap % 2 : tap / taps);
    return product;
}

/* Those of one step of `count` segments. With its taps not unrolled, that has only the first. */
static MultiplyAdds list_multiply_adds(const Tile *tile, const Segment *segments, int count) {
    MultiplyAdds list = {0};
    for (const Segment *segment = segments; segment < segments + count; segment++) {
        const int64_t end_tap =
            tile->all->tiling->shape.taps > 1 ? segment->end_tap : segment->first_tap + 1;
        for (int64_t tap = segment->first_tap; tap < end_tap; tap++)
            for (int64_t row = segment->first_row; row < segment->end_row; row++)
                PUSH(tile->all->printer->context, list, multiply_add_at(tile, tap, row));
    }
    SORT(list, a, b, a.batch != b.batch ? a.batch < b.batch : a.left < b.left);
    assert(list.items); /* A segment has at least one tap and one row. */
    return list;
}

/* Whether to unroll the innermost loop whatever the size of its body. A tile that reloads has so
 * few multiply-adds that counting and branching take a share of the decoder, which a core's other
 * thread may want too. A serial core pays for them in full. If rows had elements in common, a
 * compiler would keep those, and spill. */
static bool always_unrolls(const Tile *tile, SumLoop loop) {
    enum { LONG_LOOP = 16 };
    const Access *left = &tile->all->printer->nest->product->left;
    const int64_t slide = magnitude(step_along(left, tile->all->tiling->row_axis)),
                  step = magnitude(loop.left_step);
    return (tile->all->isa->machine->is_serial || (reloads(tile) && loop.count >= LONG_LOOP)) &&
           (slide >= MOST_UNROLLED * step || step >= tile->run->rows * slide);
}

static int64_t choose_unrolling(const Tile *tile, SumLoop loop, int64_t body) {
    /* Steps that permute the same vectors would tempt a compiler to keep all those in registers. */
    if (loop.is_bounded || tile->all->group_size || has_all(tile->all->isa, HAS_ENGINE)) return 1;
    if (loop.table_step) return loop.count; /* the few channels of a pixel */
    int64_t unroll = always_unrolls(tile, loop)
                         ? MOST_UNROLLED
                         : smaller(divide_up(BODY_SIZE, body), MOST_UNROLLED);
    if (unroll > 1 && loop.count <= MOST_UNROLLED) return loop.count;
    while (loop.count % unroll) unroll--;
    return unroll;
}

/* Lists the accumulators of so many sets, each with the place of its total. */
static void describe_carries(const Tile *tile, int sets, Record *record) {
    start_list(record, "carries");
    for (int set = 0; set < sets; set++)
        for (int64_t row = 0; row < tile->run->rows; row++)
            for (int vector = 0; vector < tile->vectors; vector++)
                SET(add_record(record, "carries"), FIELD("row", row), FIELD("vector", vector),
                    FIELD("sum", sum_name(record->context, row, vector, set)));
}

typedef struct {
    int sets;
    bool has_totals; /* of finished blocks, in memory, since the registers are all taken */
} Accumulators;

static void describe_segment(const Tile *tile, SumLoops loops, MultiplyAdds products, Position at,
                             Accumulators *used, Record *record) {
    const Tiles *all = tile->all;
    Context *context = record->context;
    const SumLoop last = loops.count ? loops.items[loops.count - 1] : (SumLoop){.count = 1};
    const int64_t unroll = choose_unrolling(tile, last, (int64_t)products.count * tile->vectors);
    /* With too few accumulators to hide the latency, the steps rotate among several sets. */
    const int sets = (int)smaller(
        unroll, divide_up(all->isa->machine->busy_sums, tile->run->rows * tile->vectors));
    const int64_t blocks =
        is_float(all->tiling->shape.kernel->sum) ? divide_up(last.count, SUM_BLOCK) : 1;
    if (blocks > 1)
        loops.items[loops.count - 1].block = unroll * divide_up(last.count / unroll, blocks);
    describe_carries(tile, blocks > 1 ? sets : 0, record);
    *used = (Accumulators){(int)larger(used->sets, sets), used->has_totals || blocks > 1};

    const MultiplyAdd first = products.items[0];
    at = describe_loops(loops, unroll, at, record);
    const Microkernel *kernel = all->tiling->shape.kernel;
    SET(record, FIELD("left_type", dtypes[all->printer->nest->product->left.buffer->dtype].c_type),
        FIELD("table_name", all->table.pointer), FIELD("table_offset", at.table),
        FIELD("table_type", dtypes[kernel->left].c_type),
        FIELD("right_type", dtypes[kernel->right].c_type), FIELD("left", all->left.pointer),
        FIELD("right", all->right.pointer),
        FIELD("left_offset", moved(context, at.left, first.left, NULL)),
        FIELD("right_offset", moved(context, at.right, first.right, NULL)),
        FIELD("vec", vector_type(all->printer, kernel->sum)));

    /* In a short loop too, a compiler would keep the loads that a sliding window repeats. */
    const bool has_barrier =
        all->group_size ||
        (all->tiling->shape.taps == 1 && last.count <= MOST_UNROLLED && tile->run->rows > 1);
    for (int i = 0; i < unroll; i++)
        describe_step(tile,
                      &(SumStep){products, i * last.left_step - first.left,
                                 i * last.right_step - first.right, i * last.table_step,
                                 unroll > 1 ? format(context, "_%d", i) : "", i % sets, has_barrier,
                                 all->group_size ? index_name(context, last.axis) : NULL},
                      record);
}

static void declare_zeros(const Tile *tile, Dtype dtype, Strings names, Record *parent) {
    SET(add_record(parent, "variables"), FIELD("type", vector_type(tile->all->printer, dtype)),
        FIELD("zeros",
              format(parent->context, "%s = {0}", join(parent->context, names, " = {0}, "))));
}

static void describe_variables(const Tile *tile, int sets, Record *record) {
    Context *context = record->context;
    const TileShape shape = tile->all->tiling->shape;
    start_list(record, "merges");
    for (int set = 0; set < sets; set++)
        for (int64_t row = 0; row < tile->run->rows; row++) {
            Strings names = {0};
            for (int vector = 0; vector < tile->vectors; vector++) {
                PUSH(context, names, sum_name(context, row, vector, set));
                if (!set) continue;
                SET(add_record(record, "merges"),
                    FIELD("type", vector_type(tile->all->printer, shape.kernel->sum)),
                    FIELD("total", sum_name(context, row, vector, 0)),
                    FIELD("part", names.items[vector]));
            }
            declare_zeros(tile, shape.kernel->sum, names, record);
        }
    if (!tile->run->segments.count || !reloads(tile)) return;
    Strings rights = {0};
    for (int vector = 0; vector < tile->vectors; vector++)
        add_line(context, &rights, "b%d", vector);
    declare_zeros(tile, shape.kernel->sum, split_words(context, "a0"), record);
    declare_zeros(tile, shape.kernel->sum, rights, record);
}

void describe_body(const Tile *tile, Record *record) {
    const Nest *nest = tile->all->printer->nest;
    const Tiling *tiling = tile->all->tiling;
    const TileRun *run = tile->run;
    /* Unrolled segments make one step together. Others share the loops outside the taps. */
    const int together = tiling->shape.taps > 1 ? run->segments.count : 1;
    const int first_own = together >= run->segments.count ? 0 : tiling->tap_axis;
    const Position start = {"left", "right", tile->all->table.offset};
    const Position at = describe_loops(list_loops(tile, 0, first_own, NULL), 1, start, record);

    Accumulators used = {.sets = 1};
    start_list(record, "segments");
    for (int index = 0; index < run->segments.count; index += together) {
        const Segment *segment = &run->segments.items[index];
        const SumLoops loops = list_loops(tile, first_own, nest->shape.rank, segment);
        const MultiplyAdds products = list_multiply_adds(tile, segment, together);
        describe_segment(tile, loops, products, at, &used, add_record(record, "segments"));
    }
    describe_variables(tile, used.sets, record);
    describe_carries(tile, used.has_totals, record);
}
