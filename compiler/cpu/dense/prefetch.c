#include "cpu/dense/prefetch.h"

#include <inttypes.h>

#include "cpu/dense/price.h"

enum {
    /* Fewer bytes than this are not worth an instruction in each term. */
    LEAST_STEP = 4,
    MANY_RUNS = 32,        /* more than a processor follows by itself */
    NEAR = 4096,           /* how far a tile that has a panel to itself keeps ahead */
    LEAD = 2 * CACHE_LINE, /* the same, along the channels of a depthwise layer */
};

static void describe_stream(const char *side, const char *start, int64_t step, int locality,
                            Record *parent) {
    Record *stream = add_record(parent, "streams");
    set_text(stream, "side", side);
    set_text(stream, "start", start);
    set_integer(stream, "locality", locality);
    set_integer(stream, "step", step);
    set_integer(stream, "lines", divide_up(step, CACHE_LINE));
}

/* The tiles that pass over a factor take equal shares of what will replace it: `row` bytes for each
 * term, from `distance` bytes past where they start. They are numbered by their `tile`,
 * and then along the `outer` axes. */
static void add_stream(Printer *printer, const Tiling *tiling, const char *side, int64_t distance,
                       int64_t row, Axes outer, Record *parent) {
    const Nest *nest = printer->nest;
    const int64_t passes = tiling->split.tiles * count_over(nest->shape, outer);
    if (row / passes < LEAST_STEP) return;
    const int64_t share = row * count_over(nest->shape, nest->reduced) / passes;
    Affine start = {.offset = passes == 1 ? smaller(distance, NEAR) : distance};
    for (int axis = 0; axis < nest->shape.rank; axis++)
        if (has_axis(outer, axis))
            start.step[axis] = share * tiling->split.tiles *
                               count_over(nest->shape, outer & ~axis_range(0, axis + 1));
    Text text = {.context = printer->context};
    append(&text, "%s", print_affine(printer, start));
    if (tiling->split.tiles > 1) append_signed(&text, share, "tile");
    /* What is needed soon goes to the first-level cache, and the rest to the second. */
    describe_stream(side, text.bytes, divide_up(row, passes), passes == 1 ? 3 : 2, parent);
}

static void stream_panels(Printer *printer, const Tiling *tiling, Axes others, Record *record) {
    const Nest *nest = printer->nest;
    const NestProduct *product = nest->product;
    const Axes outer = others & ~variables_of(&product->right.address);
    /* So few tiles read a panel about as fast as the last-level cache can give it. */
    const int64_t passes = tiling->split.tiles * count_over(nest->shape, outer);
    const bool is_hurried = passes == 2 || passes == 3;
    if (!product->streams && (bytes_of(product->right.buffer) <= CACHE_SHARE || is_hurried)) return;
    const int64_t row = product->panel * dtypes[product->right.buffer->dtype].size;
    const bool one_by_one = !outer && tiling->unit_tiles == tiling->split.tiles;
    const int64_t panels = one_by_one ? 1 : tiling->unit_panels;
    add_stream(printer, tiling, "right", panels * row * count_over(nest->shape, nest->reduced), row,
               outer, record);
}

/* The rows of a large matrix lie end to end, but a tile reads them side by side. So the groups and
 * panels take equal shares of fetching the next unit's, in the order in which they lie. */
static void stream_rows(const Printer *printer, const Tiling *tiling, Axes others, Record *record) {
    enum { FEW_COLUMNS = 256 /* with more, the wait is small beside the arithmetic */ };
    const Nest *nest = printer->nest;
    const Access *left = &nest->product->left;
    const Axes summed = nest->reduced & long_axes(nest->shape),
               groups = groups_of_pixel(nest, others & variables_of(&nest->product->right.address));
    const int64_t depth = count_over(nest->shape, summed), rows = tallest_tile(tiling->split),
                  size = dtypes[left->buffer->dtype].size;
    if (bytes_of(left->buffer) <= LARGE_IMAGE || __builtin_popcount(summed) != 1 ||
        left->address.step[tiling->row_axis] != count_over(nest->shape, groups) * depth ||
        tiling->unit_panels < tiling->panels ||
        nest->shape.size[nest->product->vector_axis] > FEW_COLUMNS)
        return;
    const int64_t step = divide_up(rows * size, tiling->panels);
    Text start = {.context = printer->context};
    append(&start, "%" PRId64,
           tiling->unit_tiles * rows * left->address.step[tiling->row_axis] * size);
    /* A tile starts one row's worth further for each group, and its share is all its rows' worth.
     */
    if (groups)
        append_signed(&start, (rows - 1) * depth * size, index_name(printer, last_axis(groups)));
    if (tiling->panels > 1) append_signed(&start, step * depth, "panel");
    describe_stream("left", start.bytes, step, 2, record);
}

/* In a batch of products, a factor's next matrix, if each is one run of memory. */
static void stream_matrices(Printer *printer, const Tiling *tiling, const char *side,
                            const Access *factor, int64_t width, int next, Record *record) {
    const Nest *nest = printer->nest;
    const Axes summed = nest->reduced & long_axes(nest->shape);
    const int size = dtypes[factor->buffer->dtype].size;
    if (bytes_of(factor->buffer) > BEYOND_CACHES && __builtin_popcount(summed) == 1 &&
        factor->address.step[last_axis(summed)] == width && factor->address.step[next] > 0)
        add_stream(printer, tiling, side, factor->address.step[next] * size, width * size, 0,
                   record);
}

/* Each line that a tile loads of the left factor asks for the one `distance` bytes on. */
static void fetch_beside_loads(Record *record, int64_t distance, int locality) {
    set_integer(record, "left_lead", distance);
    set_integer(record, "left_locality", locality);
}

/* In a large NCHW image, a tile reads a short run from each of many rows of many planes. It fetches
 * the same from the next row, or if the planes are each one row, from further along that. */
static void fetch_next_row(const Nest *nest, const Tiling *tiling, Axes others, Record *record) {
    /* A nearer row shares its lines, or their neighbours, with this one. */
    enum { NEAREST = 4 * CACHE_LINE };
    const NestProduct *product = nest->product;
    const Access *left = &product->left;
    const int64_t *step = left->address.step;
    const int channel = last_axis(nest->reduced), size = dtypes[left->buffer->dtype].size;
    int64_t runs = 1;
    for (int axis = 0; axis < nest->shape.rank; axis++)
        if (has_axis(nest->reduced, axis) && step[axis] * size >= CACHE_LINE)
            runs *= nest->shape.size[axis];
    if (bytes_of(left->buffer) <= LARGE_IMAGE || runs < MANY_RUNS ||
        step[channel] <= step[tiling->row_axis])
        return;
    const Axes above =
        others & axis_range(0, tiling->row_axis) & ~variables_of(&product->right.address);
    const bool has_rows = above && step[last_axis(above)] < step[channel];
    const int64_t distance = has_rows ? step[last_axis(above)] * size : NEAREST;
    if (distance >= NEAREST) fetch_beside_loads(record, distance, 2);
}

static bool loads_whole_lines(const Nest *nest, const Tiling *tiling) {
    return tiling->lanes * dtypes[nest->product->left.buffer->dtype].size == CACHE_LINE;
}

/* How many bytes ahead a column or a patch fetches along its rows, or 0. That pays for an image
 * that comes from memory, if there are few loads for each line: a vector is a whole one, or the
 * window is small. In the second case it pays only where vectors straddle lines, though then an
 * image of half the size is enough. */
static int64_t row_lead(const Nest *nest, const Tiling *tiling) {
    enum { MOST_TAPS = 9 };
    const NestProduct *product = nest->product;
    if (product->form != FORM_COLUMNS && product->form != FORM_PATCHES) return 0;
    const int size = dtypes[product->left.buffer->dtype].size;
    const int64_t bytes = bytes_of(product->left.buffer);
    if (loads_whole_lines(nest, tiling) && bytes > BEYOND_CACHES)
        return LEAD * tiling->form.vectors;
    const bool pays = nest->shape.size[product->vector_axis] * size % CACHE_LINE &&
                      count_over(nest->shape, nest->reduced) <= MOST_TAPS &&
                      bytes > BEYOND_CACHES / 2;
    return pays ? LEAD : 0;
}

int64_t block_lead(const Nest *nest, const Tiling *tiling) {
    const Buffer *image = nest->product->left.buffer;
    return tiling->copies && bytes_of(image) > BEYOND_CACHES / 2
               ? tiling->unit_panels * nest->product->panel * dtypes[image->dtype].size
               : 0;
}

void describe_prefetch(Printer *printer, const Tiling *tiling, Record *record) {
    const Nest *nest = printer->nest;
    const NestProduct *product = nest->product;
    const int64_t lead = row_lead(nest, tiling);
    if (lead) fetch_beside_loads(record, lead, 3);
    const bool is_shared_stream = product->streams && tiling->split.tiles > 1;
    if (tiling->form.paired || (tiling->split.rows < FEWEST_ROWS && !is_shared_stream)) return;
    const Axes others = untiled_axes(nest, tiling);
    const Axes batch = others & axis_range(0, last_axis(nest->reduced));
    if (product->padded) {
        stream_panels(printer, tiling, others, record);
        stream_rows(printer, tiling, others, record);
        fetch_next_row(nest, tiling, others, record);
    } else if (batch) {
        const int64_t *size = nest->shape.size;
        stream_matrices(printer, tiling, "left", &product->left, size[tiling->row_axis],
                        last_axis(batch), record);
        stream_matrices(printer, tiling, "right", &product->right, size[product->vector_axis],
                        last_axis(batch), record);
    }
}

Lookahead epilogue_lookahead(const Nest *nest, const Tiling *tiling) {
    /* A store that straddles lines holds up the others while it waits for them. If vectors are
     * narrower than a line, too few do for a prefetch to pay. */
    const NestProduct *product = nest->product;
    const int size = dtypes[product->left.buffer->dtype].size;
    const bool straddles =
        loads_whole_lines(nest, tiling) && nest->shape.size[product->vector_axis] % tiling->lanes;
    const int64_t lead = row_lead(nest, tiling);
    if (lead || (product->form != FORM_PLAIN && straddles))
        return (Lookahead){product->vector_axis, larger(lead, LEAD) / size};
    /* Where the input is the larger stream, fetching the results would only hold it up. */
    const int64_t results = bytes_of(nest->writes.items[0].access.buffer);
    if (block_lead(nest, tiling))
        return (Lookahead){product->vector_axis, block_lead(nest, tiling) / size};
    if (tiling->form.paired || tiling->row_axis < 0 || results <= CACHE_SHARE ||
        results < bytes_of(nest->product->left.buffer))
        return (Lookahead){0};
    return (Lookahead){tiling->row_axis, tallest_tile(tiling->split)};
}
