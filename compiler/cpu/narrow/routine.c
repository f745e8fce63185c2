#include <inttypes.h>

#include "cpu/epilogue.h"
#include "cpu/narrow/narrow.h"
#include "graph/build.h"

/* The axes before `end` that can be numbered as one. Only the first of them may be ranged. */
static Axes row_axes(Shape shape, int end) {
    const Axes ranged = ranged_axes(shape) & axis_range(0, end);
    return axis_range(ranged ? last_axis(ranged) : 0, end) & long_axes(shape);
}

/* The left factor as whole runs, with one step from each row to the next. */
static Memory as_matrix_of_runs(Layouts *layouts, Node *x, int64_t depth) {
    const int last = x->shape.rank - 1;
    x = slice(layouts->graph, x, last, 0, depth, 1);
    const Memory memory = in_memory(layouts, x);
    const Axes rows = row_axes(x->shape, last);
    const Shape matrix = SHAPE(size_over(x->shape, rows), fixed(depth));
    Strides strides;
    if (reshape_strides(collapse_axes(x->shape, ~rows & ~axis_bit(last)),
                        strides_in(&memory.address), matrix, &strides) &&
        strides.of[1] == 1)
        return memory;
    return stored_as(layouts, x, row_major(x->shape));
}

static Node *lower_narrow(Layouts *layouts, const Node *node, Contractions parts,
                          Schedules schedules) {
    Graph *graph = layouts->graph;
    const Contraction *whole = &parts.items[0];
    const Node *w = node->input[1];
    const Memory x = as_matrix_of_runs(layouts, node->input[0], w->narrow->runs * w->narrow->run);
    Part part = {whole->shape,     whole->summed,
                 whole->result,    through_factor(&x.address, whole->factor),
                 .right_input = 1, .extra_input = 2};
    part.right.step[node->shape.rank - 1] = count_over(w->input[0]->shape, ~axis_bit(0));
    part.extra.step[node->shape.rank - 1] = count_over(w->input[1]->shape, ~axis_bit(0));
    Product *product = NEW(graph->context, Product);
    product->schedules = schedules;
    PUSH(graph->context, product->parts, part);
    return add_node(graph,
                    (Node){PRODUCT, F32, node->shape, INPUTS(x.base, w->input[0], w->input[1]),
                           .product = product, .stage = node->stage});
}

/* Gives the record the rows' `start` and `pitch`, and each of the nest's `row_indices`. */
static void describe_rows(Printer *printer, Record *record) {
    const Nest *nest = printer->nest;
    const Access *x = &nest->product->left;
    const Operand operand = *operand_for(printer, x->buffer);
    const Axes axes = row_axes(nest->shape, vector_axis_of(nest));
    const Axes named = printer->variables;
    Affine start = x->address;
    start.offset -= operand.start;
    for (int axis = 0; axis < nest->shape.rank; axis++)
        if (has_axis(axes | nest->reduced, axis)) start.step[axis] = 0;
    SET(record,
        FIELD("x", format(printer->context, "&%s[%s]", operand.name, print_affine(printer, start))),
        FIELD("pitch", axes ? x->address.step[last_axis(axes)] : 0),
        FIELD("rows", print_size(printer, size_over(nest->shape, axes))));
    start_list(record, "row_indices");
    for (int axis = 0; axis < nest->shape.rank; axis++) {
        if (!has_axis(axes & named, axis)) continue;
        Text value = {.context = printer->context};
        append(&value, "row");
        if (axes >> axis > 1)
            append(&value, " / %" PRId64, count_over(nest->shape, axes & ~axis_range(0, axis + 1)));
        if (axes & axis_range(0, axis)) append(&value, " %% %" PRId64, nest->shape.size[axis]);
        SET(add_record(record, "row_indices"), FIELD("name", index_name(printer->context, axis)),
            FIELD("value", value.bytes));
    }
}

/* The parts of a word, each with its lowest bit and the row of the run that it holds, counted from
 * the word's first. Rounded rows take a pair of parts, one from each half of the word. They are
 * stored so that the rows of a pair are neighbours. */
static void describe_fields(const Narrow *narrow, Record *record) {
    const NarrowMatrix *matrix = &narrow->matrix;
    const bool takes_pairs = narrow->form == NARROW_ROUNDED;
    for (int bit = 0, number = 0; bit < (takes_pairs ? 16 : 32); bit += matrix->bits, number++)
        SET(add_record(record, "fields"), FIELD("bit", bit), FIELD("set", number % 2),
            FIELD("term", (bit / 8 << takes_pairs) + (bit % 8 ? matrix->run / 2 : 0)));
}

static void describe_weights(Printer *printer, const NarrowMatrix *matrix, Record *record) {
    enum { LEAD = 2048 /* bytes, by which the weights are fetched ahead */ };
    const NestProduct *product = printer->nest->product;
    const int columns = printer->vector_axis;
    SET(record, FIELD("weights", operand_for(printer, product->right.buffer)->name),
        FIELD("parameters", operand_for(printer, product->extra.buffer)->name),
        FIELD("panel_bytes", product->right.address.step[columns]),
        FIELD("panel_floats", product->extra.address.step[columns]),
        FIELD("block_floats", block_floats(matrix)), FIELD("panel_width", matrix->panel),
        FIELD("vectors", matrix->panel / printer->lanes), FIELD("run_length", matrix->run),
        FIELD("runs", matrix->runs), FIELD("block_runs", matrix->block_runs),
        FIELD("words", run_bytes(matrix) / WORD_BYTES), FIELD("bits", matrix->bits),
        FLAG("has_zero_points", matrix->has_zero_points), FIELD("lead", LEAD));
}

/* Returns the bytes of scratch that a chunk takes. */
static int64_t describe_unpacked(const Isa *isa, const Narrow *narrow, int64_t pitch,
                                 bool is_ranged, Record *record) {
    const int64_t panel = narrow->matrix.panel, terms = narrow->chunk_runs * narrow->matrix.run;
    const PlaneProduct product = {
        {PLANE_RANK, {1, narrow->block, panel, terms}},
        .inputs.step = {0, pitch, [PLANE_TERM] = 1},
        .filters.step = {0, 0, terms * narrow->tile_width, narrow->tile_width},
        .sums.step = {0, panel, 1},
        .panel = narrow->tile_width,
        .counts[PLANE_ROW] = is_ranged ? "row_count" : NULL,
        .accumulates = true};
    describe_plane_product(isa, &product, "products", record);
    SET(record, FIELD("chunk_runs", narrow->chunk_runs), FIELD("tile_width", narrow->tile_width));
    const int lanes = lanes_of(isa, FLOAT_SIZE);
    for (int64_t column = 0; column < panel; column += lanes)
        set_integer(add_record(record, "places"), "offset",
                    column / narrow->tile_width * terms * narrow->tile_width +
                        column % narrow->tile_width);
    return terms * panel * FLOAT_SIZE;
}

static Routine plan_narrow(Context *context, const Isa *isa, Nest *nest) {
    enum { FEW_ROWS = 2 /* which do not repay unpacking, when a ranged size leaves so few */ };
    static const char *const sections[] = {"cpu.narrow_widened", "cpu.narrow_rounded",
                                           "cpu.narrow_unpacked"};
    const Schedule *schedule = nest->product->schedule;
    const Narrow *narrow = schedule->detail;
    const NarrowMatrix *matrix = &narrow->matrix;
    Routine routine = start_routine(context, "cpu.narrow", nest, lanes_of(isa, FLOAT_SIZE),
                                    schedule->vector_axis);
    routine.cycles = schedule->cycles;
    routine.summary = schedule->summary;
    Printer *printer = &routine.printer;
    Record *record = routine.record;
    describe_finish(printer, (Lookahead){0}, "total", record);
    describe_rows(printer, record);
    describe_weights(printer, matrix, record);
    describe_fields(narrow, record);
    SET(record, FIELD("form", sections[narrow->form]),
        FLAG("is_unpacked", narrow->form == NARROW_UNPACKED),
        FLAG("is_rounded", narrow->form == NARROW_ROUNDED), FIELD("block_rows", narrow->block),
        FIELD("vec", vector_type(printer, F32)), FIELD("ivec", vector_type(printer, I32)),
        FIELD("lanes", printer->lanes), FIELD("line", isa->machine->line),
        FIELD("columns", width_of(nest)),
        FIELD("column", index_name(context, schedule->vector_axis)));

    const Axes axes = row_axes(nest->shape, schedule->vector_axis);
    const Size rows = size_over(nest->shape, axes);
    SET(record, FLAG("is_ranged", rows.extent), FIELD("last_start", rows.bound - narrow->block),
        FIELD("few_rows", rows.extent && narrow->form == NARROW_UNPACKED ? FEW_ROWS : 0),
        FIELD("row_count", rows.extent ? "row_count" : print_integer(context, narrow->block)));
    routine.scratch_size = narrow->block * matrix->panel * FLOAT_SIZE;
    if (narrow->form == NARROW_UNPACKED)
        routine.scratch_size += describe_unpacked(
            isa, narrow, axes ? nest->product->left.address.step[last_axis(axes)] : 0, rows.extent,
            record);
    if (narrow->form == NARROW_ROUNDED) {
        set_integer(record, "rounded_runs", rows.bound * matrix->runs);
        routine.scratch_size +=
            rows.bound * matrix->runs * (2 * FLOAT_SIZE + matrix->run * dtypes[I16].size);
    }
    add_axis_loops(&routine, axis_range(0, schedule->vector_axis) & long_axes(nest->shape) & ~axes);
    add_unit_loop(&routine, "block", size_divide_up(rows, narrow->block), NULL);
    add_unit_loop(&routine, "panel", count_panels(nest), NULL);
    finish_routine(&routine);
    return routine;
}

const CpuMethod narrow_method = {{"narrow weights", lower_narrow, .has_fixed_axes = true},
                                 .plan_routine = plan_narrow};
