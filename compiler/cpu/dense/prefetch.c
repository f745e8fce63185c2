/* What dense tiles fetch for those that follow them. */
#include <inttypes.h>

#include "cpu/dense/dense.h"

typedef struct {
    const Isa *isa;
    Printer *printer;
    const Nest *nest;
    const Tiling *tiling;
    Axes others; /* the untiled axes */
    Prefetches prefetches;
} Planner;

/* The tiles that pass over a factor take equal shares of what will replace it: `row` bytes for each
 * term, from `distance` bytes past where they start. They are numbered by their `tile`, and then
 * along the `outer` axes. */
static void add_stream(Planner *planner, bool is_left, int64_t distance, int64_t row, Axes outer) {
    enum { LEAST_STEP = 4 /* Fewer bytes are not worth an instruction in each term. */ };
    Context *context = planner->printer->context;
    const Nest *nest = planner->nest;
    const int64_t tiles = planner->tiling->split.tiles,
                  passes = tiles * count_over(nest->shape, outer);
    if (row / passes < LEAST_STEP) return;
    const int64_t share = row * count_over(nest->shape, nest->reduced) / passes;
    /* A tile that has a panel to itself keeps a page ahead of its own reads. */
    Affine start = {.offset =
                        passes == 1 ? smaller(distance, planner->isa->machine->page) : distance};
    for (int axis = 0; axis < nest->shape.rank; axis++)
        if (has_axis(outer, axis))
            start.step[axis] =
                share * tiles * count_over(nest->shape, outer & ~axis_range(0, axis + 1));
    Text text = {.context = context};
    append(&text, "%s", print_affine(planner->printer, start));
    if (tiles > 1) append_signed(&text, share, "tile");
    PUSH(context, planner->prefetches.streams,
         (Stream){is_left, text.bytes, divide_up(row, passes),
                  passes == 1 ? TO_FIRST_LEVEL : TO_SECOND_LEVEL});
}

static void stream_panels(Planner *planner, bool always) {
    const Nest *nest = planner->nest;
    const Tiling *tiling = planner->tiling;
    const Access *right = &nest->product->right;
    const Axes outer = planner->others & ~variables_of(&right->address);
    /* Two or three tiles read a panel about as fast as the last-level cache can give it. */
    const int64_t passes = tiling->split.tiles * count_over(nest->shape, outer);
    if (!always && (bytes_of(right->buffer) <= share_of(planner->isa->machine->second) ||
                    passes == 2 || passes == 3))
        return;
    const int64_t row = panel_of(nest) * step_bytes(tiling->shape.kernel);
    const bool one_by_one = !outer && tiling->unit_tiles == tiling->split.tiles;
    const int64_t panels = one_by_one ? 1 : tiling->unit_panels;
    add_stream(planner, false, panels * row * count_over(nest->shape, nest->reduced), row, outer);
}

/* The rows of a large matrix lie end to end, but a tile reads them side by side. So the groups and
 * panels take equal shares of fetching the next unit's, in the order in which they lie. */
static void stream_rows(Planner *planner) {
    enum { FEW_COLUMNS = 256 /* With more, the wait is small beside the arithmetic. */ };
    Context *context = planner->printer->context;
    const Nest *nest = planner->nest;
    const Tiling *tiling = planner->tiling;
    const Access *left = &nest->product->left;
    const Axes summed = nest->reduced & long_axes(nest->shape),
               groups =
                   groups_of_pixel(planner->isa, nest,
                                   planner->others & variables_of(&nest->product->right.address));
    const int64_t depth = count_over(nest->shape, summed), rows = tallest_tile(tiling->split),
                  terms = tiling->shape.kernel->terms, size = terms * element_size(left);
    const int64_t pitch = count_over(nest->shape, groups) * depth;
    if (__builtin_popcount(summed) != 1 || left->address.step[tiling->row_axis] != pitch * terms ||
        tiling->unit_panels < tiling->panels || width_of(nest) > FEW_COLUMNS)
        return;
    const int64_t step = divide_up(rows * size, tiling->panels);
    Text start = {.context = context};
    append(&start, "%" PRId64, tiling->unit_tiles * rows * pitch * size);
    /* A tile starts one row further on for each group, but its share is that of all its rows. */
    if (groups)
        append_signed(&start, (rows - 1) * depth * size, index_name(context, last_axis(groups)));
    if (tiling->panels > 1) append_signed(&start, step * depth, "panel");
    PUSH(context, planner->prefetches.streams, (Stream){true, start.bytes, step, TO_SECOND_LEVEL});
}

/* In a large NCHW image, a tile reads a short run from each of many rows of many planes. It fetches
 * the same from the next row, or if the planes are each one row, from further along that. */
static void fetch_next_row(Planner *planner) {
    const Machine *machine = planner->isa->machine;
    const Nest *nest = planner->nest;
    const Access *left = &nest->product->left;
    const int64_t *step = left->address.step;
    const int channel = last_axis(nest->reduced), row = planner->tiling->row_axis,
              size = element_size(left);
    int64_t runs = 1;
    for (int axis = 0; axis < nest->shape.rank; axis++)
        if (has_axis(nest->reduced, axis) && step[axis] * size >= machine->line)
            runs *= nest->shape.size[axis];
    if (runs < machine->streams || step[channel] <= step[row]) return;
    const Axes above =
        planner->others & axis_range(0, row) & ~variables_of(&nest->product->right.address);
    /* A nearer row shares its lines, or their neighbours, with this one. */
    const int64_t nearest = 4 * (int64_t)machine->line;
    const bool has_rows = above && step[last_axis(above)] < step[channel];
    const int64_t distance = has_rows ? step[last_axis(above)] * size : nearest;
    planner->prefetches.left_lead = distance >= nearest ? distance : 0;
    planner->prefetches.left_locality = TO_SECOND_LEVEL;
}

/* In a batch of products, a factor's next matrix along the axis `next`, if each is one run. */
static void stream_matrices(Planner *planner, bool is_left, int axis, int next) {
    const Nest *nest = planner->nest;
    const Access *factor = is_left ? &nest->product->left : &nest->product->right;
    const Axes summed = nest->reduced & long_axes(nest->shape);
    const int64_t width = nest->shape.size[axis], size = element_size(factor);
    if (bytes_of(factor->buffer) > share_of(planner->isa->machine->last) &&
        __builtin_popcount(summed) == 1 && factor->address.step[last_axis(summed)] == width &&
        factor->address.step[next] > 0)
        add_stream(planner, is_left, factor->address.step[next] * size, width * size, 0);
}

Prefetches plan_dense_prefetches(const Isa *isa, Printer *printer, const Dense *dense) {
    const Nest *nest = printer->nest;
    const Tiling *tiling = &dense->tiling;
    Planner planner = {isa, printer, nest, tiling, .others = untiled_axes(nest, tiling)};
    const Axes batch = planner.others & axis_range(0, last_axis(nest->reduced));
    if (tiling->split.rows < FEWEST_ROWS && !(dense->is_distant && tiling->split.tiles > 1))
        return planner.prefetches;
    if (nest->product->schedule->arranged[RIGHT].in_panels) {
        stream_panels(&planner, dense->is_distant);
        if (outgrows(bytes_of(nest->product->left.buffer), isa->machine->second)) {
            stream_rows(&planner);
            fetch_next_row(&planner);
        }
    } else if (batch) {
        stream_matrices(&planner, true, tiling->row_axis, last_axis(batch));
        stream_matrices(&planner, false, vector_axis_of(nest), last_axis(batch));
    }
    return planner.prefetches;
}

/* Where the input is the larger stream, fetching the results would only hold it up. */
Lookahead dense_lookahead(const Isa *isa, const Nest *nest, const Tiling *tiling) {
    const int64_t results = bytes_of(result_of(nest)->buffer);
    if (tiling->row_axis < 0 || results <= share_of(isa->machine->second) ||
        results < bytes_of(nest->product->left.buffer))
        return (Lookahead){0};
    return (Lookahead){tiling->row_axis, tallest_tile(tiling->split)};
}
