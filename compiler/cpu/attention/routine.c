#include "cpu/attention/attention.h"

typedef struct {
    const Isa *isa;
    const AttentionBlocks *blocks;
    Routine *routine;
    AttentionAxes axes;
    int64_t depth, values; /* with the padding that they have in scratch */
} Planner;

/* Gives the record the place of so many floats, under that name. */
static void add_scratch(const Planner *planner, const char *name, int64_t count) {
    Routine *routine = planner->routine;
    SET(add_record(routine->record, "scratch"), FIELD("name", name),
        FIELD("offset", routine->scratch_size / FLOAT_SIZE));
    routine->scratch_size += round_up(count * FLOAT_SIZE, planner->isa->machine->line);
}

/* A product reads the block's keys or values where they lie if it can, and otherwise from a copy.
 * Returns the address that it then has. */
static Affine place_factor(const Planner *planner, const Access *factor, bool is_readable, int axis,
                           int64_t pitch, Record *record) {
    Printer *printer = &planner->routine->printer;
    const int key = planner->axes.key;
    set_flag(record, "is_copied", !is_readable);
    if (is_readable) {
        const FactorStart start = find_start(printer, factor, axis_bit(key) | axis_bit(axis));
        set_text(record, "start",
                 format(printer->context, "&%s[%s + %lld * start]", start.pointer, start.offset,
                        (long long)factor->address.step[key]));
        return factor->address;
    }
    SET(record, FIELD("start", "copy"), FIELD("pitch", pitch),
        FIELD("index", index_name(printer->context, axis)));
    Affine address = variable(axis);
    address.step[key] = pitch;
    return address;
}

static void describe_products(const Planner *planner, Record *keys, Record *values) {
    const AttentionBlocks *blocks = planner->blocks;
    const AttentionAxes axes = planner->axes;
    const Nest *nest = planner->routine->printer.nest;
    const Access *k = &nest->product->right, *v = &nest->product->extra;
    const bool reads_keys = k->buffer->dtype == F32,
               reads_values = v->buffer->dtype == F32 && v->address.step[axes.value] == 1 &&
                              planner->values == width_of(nest);
    if (!reads_keys || !reads_values)
        add_scratch(planner, "copy", blocks->keys * larger(planner->depth, planner->values));
    const Affine left = place_factor(planner, k, reads_keys, axes.depth, planner->depth, keys),
                 right =
                     place_factor(planner, v, reads_values, axes.value, planner->values, values);
    const PlaneProduct scores = {
        {PLANE_RANK, {1, blocks->keys, blocks->queries, nest->shape.size[axes.depth]}},
        .inputs.step = {0, left.step[axes.key], [PLANE_TERM] = left.step[axes.depth]},
        .filters.step = {[PLANE_TERM] = blocks->queries},
        .sums.step = {0, blocks->queries, 1},
        .panel = blocks->queries,
        .counts[PLANE_ROW] = "key_count"};
    const PlaneProduct totals = {
        {PLANE_RANK, {1, blocks->queries, planner->values, blocks->keys}},
        .inputs.step = {0, 1, [PLANE_TERM] = blocks->queries},
        .filters.step = {0, 0, blocks->value_panel, right.step[axes.key]},
        .sums.step = {0, planner->values, 1},
        .panel = blocks->value_panel,
        .counts = {[PLANE_ROW] = "query_count", [PLANE_TERM] = "key_count"},
        .accumulates = true};
    describe_plane_product(planner->isa, &scores, "by_keys", planner->routine->record);
    describe_plane_product(planner->isa, &totals, "by_values", planner->routine->record);
}

/* A lone query does too little arithmetic to hide its wait for a cache that is in memory. So as it
 * takes each key, it fetches the row of the factor that is so many keys further on. */
static void describe_fetches(const Planner *planner, const Access *factor, int axis, int64_t lead) {
    Printer *printer = &planner->routine->printer;
    const int key = planner->axes.key;
    if (is_portable(planner->isa) || factor->address.step[axis] != 1) return;
    const FactorStart start = find_start(printer, factor, axis_bit(key) | axis_bit(axis));
    const int64_t pitch = factor->address.step[key],
                  line = planner->isa->machine->line / dtypes[factor->buffer->dtype].size;
    for (int64_t offset = 0; offset < printer->nest->shape.size[axis]; offset += line)
        SET(add_record(planner->routine->record, "fetches"), FIELD("pointer", start.pointer),
            FIELD("start", start.offset), FIELD("pitch", pitch),
            FIELD("offset", lead * pitch + offset));
}

static void describe_terms(const Planner *planner, bool has_blocks, bool has_singles) {
    Printer *printer = &planner->routine->printer;
    Record *record = planner->routine->record;
    const Attention *attention = planner->blocks->attention;
    const NestProduct *product = printer->nest->product;
    const AttentionAxes axes = planner->axes;
    switch_to_score(printer, attention);
    SET(record, FIELD("key_size", print_size(printer, size_at(printer->nest->shape, axes.key))),
        FIELD("key_bounds", print_key_bounds(printer, attention)));
    if (has_blocks)
        describe_score(printer, attention, axes.query, nest_record(record, "along_queries"));
    if (has_singles)
        describe_score(printer, attention, axes.key, nest_record(record, "along_keys"));
    Record *keys = nest_record(record, "k"), *values = nest_record(record, "v");
    describe_load(printer, product->left, axes.depth, nest_record(record, "q"));
    describe_load(printer, product->right, axes.depth, keys);
    describe_load(printer, product->extra, axes.value, values);
    enum { KEYS_AHEAD = 16 };
    start_list(record, "fetches");
    describe_fetches(planner, &product->right, axes.depth, KEYS_AHEAD);
    describe_fetches(planner, &product->extra, axes.value, 0);
    if (has_blocks) describe_products(planner, keys, values);
}

/* Whether a score may be far below its product, so that a key can be seen to count for nothing. */
static bool has_mask(const Attention *attention) {
    EACH (term, attention->score)
        if (term->kind == TERM_LOAD || term->kind == TERM_INDEX) return true;
    return false;
}

static Routine plan_attention(Context *context, const Isa *isa, Nest *nest) {
    static const char *const blind_tests[] = {
        [BLIND_GIVES_ZEROS] = "sum == 0", [NAN_GIVES_ZEROS] = "!(sum > 0)"};
    const Schedule *schedule = nest->product->schedule;
    const AttentionBlocks *blocks = schedule->detail;
    const Attention *attention = blocks->attention;
    const AttentionAxes axes = attention_axes(nest->shape);
    const int width = lanes_of(isa, FLOAT_SIZE), lanes = is_portable(isa) ? 1 : width;
    Routine routine = start_routine(context, "cpu.attention", nest, lanes, axes.value);
    routine.cycles = schedule->cycles;
    routine.summary = schedule->summary;
    const Planner planner = {isa,
                             blocks,
                             &routine,
                             axes,
                             round_up(nest->shape.size[axes.depth], lanes),
                             round_up(width_of(nest), width)};
    Record *record = routine.record;
    describe_finish(&routine.printer, (Lookahead){0}, "result", record);

    const Size queries = size_at(nest->shape, axes.query);
    const int64_t rest = queries.bound % blocks->queries,
                  single_keys = round_up(blocks->keys, width);
    const bool has_blocks = queries.bound > blocks->few,
               has_few = queries.extent || (rest && rest <= blocks->few),
               has_singles = has_few || has_mask(attention);
    const int64_t rows = has_blocks ? blocks->queries : queries.bound;
    add_scratch(&planner, "queries", planner.depth * (has_blocks ? rows : 1));
    add_scratch(&planner, "scores", larger(has_blocks ? rows * blocks->keys : 0, single_keys));
    add_scratch(&planner, "totals", rows * planner.values);
    describe_terms(&planner, has_blocks, has_singles);
    SET(record, FLAG("has_blocks", has_blocks), FLAG("has_singles", has_singles),
        FLAG("has_spare_lanes", planner.depth > nest->shape.size[axes.depth]),
        FLAG("has_mask", has_mask(attention)),
        FLAG("skips", has_mask(attention) && attention->is_monotonic),
        FIELD("few", has_few ? blocks->few : 0), FIELD("vec", vector_type(&routine.printer, F32)),
        FIELD("ivec", vector_type(&routine.printer, I32)), FIELD("lanes", lanes),
        FIELD("scale",
              print_splat(&routine.printer, F32, (Number){.real = (float)attention->scale})),
        FIELD("query", index_name(context, axes.query)),
        FIELD("key", index_name(context, axes.key)),
        FIELD("feature", index_name(context, axes.depth)),
        FIELD("value", index_name(context, axes.value)),
        FIELD("query_size", print_size(&routine.printer, queries)),
        FIELD("block_queries", blocks->queries), FIELD("block_keys", blocks->keys),
        FIELD("single_keys", single_keys), FIELD("depth", nest->shape.size[axes.depth]),
        FIELD("width", width_of(nest)), FIELD("value_pitch", planner.values),
        FIELD("is_blind", blind_tests[attention->blindness]));
    add_axis_loops(&routine, axis_range(0, axes.query) & long_axes(nest->shape));
    add_unit_loop(&routine, "block", size_divide_up(queries, blocks->queries), NULL);
    finish_routine(&routine);
    return routine;
}

const CpuMethod attention_method = {{"attention", .has_fixed_axes = true},
                                    .plan_routine = plan_attention};
