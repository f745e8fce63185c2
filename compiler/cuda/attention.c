#include "cuda/attention.h"

#include "cuda/kernel.h"
#include "emit/score.h"

typedef struct {
    Printer *printer;
    Record *record;
    const AttentionForm *form;
    AttentionAxes axes;
} Describing;

static void describe_epilogue(const Describing *describing) {
    static const char *const blind_tests[] = {
        [BLIND_GIVES_ZEROS] = "weight == 0", [NAN_GIVES_ZEROS] = "!(weight > 0)"};
    Printer *printer = describing->printer;
    const Nest *nest = printer->nest;
    const Schedule *schedule = nest->product->schedule;
    const int64_t pieces = count_key_pieces(nest->shape, schedule);
    const int run =
        schedule->split ? 1 : choose_run(printer, result_of(nest), describing->axes.value);
    SET(describing->record, FIELD("pieces", pieces), FIELD("run", run),
        FIELD("results", width_of(nest) / pieces), FIELD("value_length", value_length(nest)),
        FIELD("statements", print_epilogue(printer, run, NULL)),
        FIELD("is_blind", blind_tests[describing->form->attention->blindness]),
        FIELD("highest_at", describing->form->width + HIGHEST_SCORE),
        FIELD("weight_at", describing->form->width + SUM_OF_WEIGHTS));
    printer->vector_axis = -1;
}

/* Leaves the printer with a nest of the score's terms, whose axis of values is the factor's. */
static void describe_scoring(const Describing *describing) {
    Printer *printer = describing->printer;
    const Attention *attention = describing->form->attention;
    const int64_t length = value_length(printer->nest);
    switch_to_score(printer, attention);
    printer->nest->shape.size[describing->axes.value] = length;
    const Copy only = {0, 1, 1};
    Strings lines = {0};
    bool reads_mask = false;
    for (int index = 0; index < attention->score.count; index++) {
        print_term(printer, index, AS_VALUE, only, &lines);
        reads_mask |= attention->score.items[index].kind == TERM_LOAD;
    }
    const Size keys = size_at(printer->nest->shape, describing->axes.key);
    const Strings bounds = print_key_bounds(printer, attention);
    const bool is_ragged = common_factor(keys) % describing->form->tile.columns || bounds.count;
    SET(describing->record, FIELD("score_statements", lines),
        FIELD("score", term_name(printer, attention->score.count - 1, only)),
        FIELD("scale", print_splat(printer, F32, (Number){.real = (float)attention->scale})),
        FIELD("key_count", print_size(printer, keys)), FIELD("key_bounds", bounds),
        FLAG("is_ragged", is_ragged), FLAG("reads_mask", reads_mask));
}

/* Its lines are the positions of `line_axis`, and it is read in runs along `axis`. Returns the runs
 * in a line. */
static int describe_input(const Describing *describing, const char *name, const Access *access,
                          int line_axis, int axis) {
    Printer *printer = describing->printer;
    Context *context = printer->context;
    const AttentionForm *form = describing->form;
    const Dtype stored = access->buffer->dtype,
                wanted = takes_one_query(form) ? F32 : form->attention->dtype;
    const int run = longest_run(printer, access, 0, axis,
                                WIDEST_ACCESS / (takes_one_query(form) ? 1 : dtypes[wanted].size));
    const int64_t length = printer->nest->shape.size[axis];
    SET(nest_record(describing->record, name), FIELD("stored", dtypes[stored].c_type),
        FIELD("run", run), FIELD("length", length), FIELD("line", index_name(context, line_axis)),
        FIELD("along", index_name(context, axis)),
        FIELD("element", print_element(printer, access, (Copy){0, 1, 1})),
        FIELD("aligned", print_aligned(printer, access->buffer, run)),
        FLAG("converts", stored != wanted),
        FIELD("converted", print_conversion(context, "x", stored, wanted)));
    return (int)(length / run);
}

static const char *describe_blocks(const Describing *describing) {
    Context *context = describing->printer->context;
    const AttentionForm *form = describing->form;
    const TileShape *tile = &form->tile;
    const Dtype dtype = form->attention->dtype;
    SET(describing->record, FIELD("staged", dtypes[dtype].c_type), FIELD("depth", form->depth),
        FIELD("width", form->width), FLAG("tensor_cores", tile->tensor_cores),
        FLAG("holds_weights", form->holds_weights),
        FIELD("staged_weight", print_conversion(context, "scores.of[i][j]", F32, dtype)),
        FIELD("scores_type", print_sums_type(context, tile, dtype, "Queries, Keys")),
        FIELD("totals_type", print_sums_type(context, tile, dtype, "Weights, Values")),
        FIELD("team", tile->tensor_cores ? 4 : tile->across));
    return format(context, "blocks of %d queries by %d keys%s%s", tile->rows, tile->columns,
                  tile->tensor_cores ? " on tensor cores" : "",
                  tile->tensor_cores && dtype == F32 ? ", in tf32" : "");
}

/* A team takes several keys at once, as far as its registers hold them. */
static const char *describe_one_query(const Describing *describing, int key_runs, int value_runs) {
    enum { MOST_HELD = 64 /* elements */, MOST_KEYS = 4 };
    const AttentionForm *form = describing->form;
    const int64_t team = smaller(next_power_of_two(larger(key_runs, value_runs)), WARP);
    SET(describing->record, FIELD("team", team), FIELD("teams", tile_threads(&form->tile) / team),
        FIELD("key_turns", divide_up(key_runs, team)),
        FIELD("value_turns", divide_up(value_runs, team)),
        FIELD("batched", clamp(MOST_HELD * team / (form->depth + form->width), 1, MOST_KEYS)));
    return format(describing->printer->context, "one query at a time, teams of %d", (int)team);
}

static Launch plan_attention(Context *context, const Gpu *gpu, Nest *nest, const void *detail) {
    (void)gpu;
    const AttentionForm *form = detail;
    const NestProduct *product = nest->product;
    const AttentionAxes axes = attention_axes(nest->shape);
    Launch launch = start_launch(
        context, takes_one_query(form) ? "cuda.attention_of_one" : "cuda.attention", nest);
    Printer *printer = &launch.printer;
    const Describing describing = {printer, launch.record, form, axes};
    describe_epilogue(&describing);
    describe_scoring(&describing);
    describe_input(&describing, "q", &product->left, axes.query, axes.depth);
    const int key_runs = describe_input(&describing, "k", &product->right, axes.key, axes.depth),
              value_runs = describe_input(&describing, "v", &product->extra, axes.key, axes.value);
    launch.description = takes_one_query(form)
                             ? describe_one_query(&describing, key_runs, value_runs)
                             : describe_blocks(&describing);

    printer->nest = nest;
    const AxisGroup heads = group_axes(nest, axis_range(0, axes.query), &(Affine){0});
    const Size queries = size_at(nest->shape, axes.query),
               query_blocks = size_divide_up(queries, form->tile.rows);
    SET(launch.record, FIELD("head_indices", print_indices(printer, heads, "head")),
        FIELD("query_count", print_size(printer, queries)),
        FIELD("query_blocks", print_positions(printer, query_blocks)),
        FIELD("block_queries", form->tile.rows), FIELD("block_keys", form->tile.columns),
        FIELD("pitch", form->pitch));
    launch.threads = tile_threads(&form->tile);
    launch.blocks = size_times(size_multiply(heads.size, query_blocks),
                               count_key_pieces(nest->shape, product->schedule));
    launch.shared_size = form->shared_size;
    finish_launch(&launch);
    return launch;
}

const CudaMethod fused_attention_method = {{"attention", .has_fixed_axes = true}, plan_attention};
