/* The form of a fused attention, and the pieces into which its keys are split. */
#include <math.h>

#include "cuda/attention.h"
#include "cuda/cost.h"

enum {
    THREADS = 128,
    SQUARE = 16,      /* the side of what a warp's tensor cores take at once */
    PADDING = 8,      /* floats after a query's totals, for its statistics and against conflicts */
    SOFTMAX = 12,     /* instructions for each score */
    FEW_QUERIES = 16, /* above which products of their own beat one query at a time */
    LONGEST_VECTOR = 512, /* that the lanes of a warp can hold */
    SHORTEST_PIECE = 128,
};

typedef struct {
    const Generation *generation;
    const Attention *attention;
    Shape space;
    AttentionAxes axes;
} Pricer;

static int64_t size_along(const Pricer *pricer, int axis) { return pricer->space.size[axis]; }

/* Of each thread. */
static int count_sums(const AttentionForm *form) {
    return form->tile.rows * (form->tile.columns + form->width) / tile_threads(&form->tile);
}

static AttentionForm in_blocks_of(const Pricer *pricer, int queries, int keys) {
    const Attention *attention = pricer->attention;
    const Dtype dtype = attention->dtype;
    const bool tensor_cores =
        is_half(dtype) || (attention->allows_tf32 && pricer->generation->tf32_rate);
    /* The threads that share a query are in one warp. */
    const TileShape tile = {queries, keys, tensor_cores,
                            tensor_cores ? (int)smaller(queries / SQUARE, THREADS / WARP) : SQUARE,
                            tensor_cores ? 1 : THREADS / SQUARE};
    AttentionForm form = {
        attention, tile, (int)round_up(size_along(pricer, pricer->axes.depth), SQUARE),
        (int)round_up(size_along(pricer, pricer->axes.value),
                      tensor_cores ? SQUARE : 4 * tile.across),
        .holds_weights =
            dtype == F16 || (dtype == BF16 && pricer->generation->architecture >= AMPERE)};
    form.pitch = form.width + PADDING;
    const int elements =
        (queries + keys) * form.depth + keys * form.width + !form.holds_weights * queries * keys;
    form.shared_size = (int)larger((int64_t)elements * dtypes[dtype].size,
                                   (int64_t)queries * form.pitch * dtypes[F32].size);
    return form;
}

static bool fits(const AttentionForm *form) {
    enum {
        MOST_TENSOR_SUMS = 144,
        MOST_OTHER_SUMS = 96 /* which need more operands beside them */
    };
    return form->shared_size <= MOST_SHARED &&
           count_sums(form) <= (form->tile.tensor_cores ? MOST_TENSOR_SUMS : MOST_OTHER_SUMS);
}

/* Its `columns` are about the keys that a block has in flight. */
static AttentionForm one_query_at_a_time(const Pricer *pricer) {
    enum { KEYS_IN_FLIGHT = 32 };
    const int width = (int)round_up(size_along(pricer, pricer->axes.value), PADDING);
    return (AttentionForm){pricer->attention,
                           {1, KEYS_IN_FLIGHT, false, 1, THREADS},
                           (int)size_along(pricer, pricer->axes.depth),
                           width,
                           width + PADDING,
                           .shared_size = (int)larger(width + PADDING, THREADS) * dtypes[F32].size};
}

/* What a launch asks for, if each block takes so many keys. */
static Demand demand_of(const Pricer *pricer, const AttentionForm *form, int64_t keys) {
    enum {
        BESIDE_SUMS = 80 /* registers */,
        SINGLE_COST = 3 /* instructions for a multiply-add */
    };
    const Generation *generation = pricer->generation;
    const TileShape *tile = &form->tile;
    const int size = dtypes[form->attention->dtype].size;
    const double heads = (double)count_over(pricer->space, axis_range(0, pricer->axes.query)),
                 queries = (double)size_along(pricer, pricer->axes.query),
                 all_keys = (double)size_along(pricer, pricer->axes.key),
                 features = form->depth + form->width, scores = tile->rows * tile->columns;
    const double rate = takes_one_query(form) ? (double)generation->single_rate / SINGLE_COST
                                              : multiply_rate(generation, tile, size);
    /* Every warp reads all the keys and values from shared memory. */
    const double bytes = tile->columns * features * size,
                 reads =
                     takes_one_query(form) ? 0 : bytes * tile_threads(tile) / WARP / SHARED_BYTES;
    const double turn = fmax(scores * (features / rate + (double)SOFTMAX / generation->single_rate),
                             bytes / GLOBAL_BYTES) +
                        reads / 2;
    const double turns = (double)divide_up(keys, tile->columns);
    return (Demand){heads * ceil(queries / tile->rows) * ceil(all_keys / (double)keys),
                    heads * (queries + all_keys) * features * size,
                    {tile_threads(tile), count_sums(form) + BESIDE_SUMS, form->shared_size},
                    turns * turn,
                    (turns + 2) * LATENCY};
}

/* Tries the keys whole, and in ever more pieces until those fill the GPU. */
static void try_form(Context *context, const Pricer *pricer, AttentionForm form, Schedule *best) {
    const Generation *generation = pricer->generation;
    const AttentionAxes axes = pricer->axes;
    const int64_t keys = size_along(pricer, axes.key);
    const double results = (double)count_over(pricer->space, axis_range(0, axes.key));
    for (int64_t pieces = 1; pieces == 1 || keys / pieces >= SHORTEST_PIECE; pieces *= 2) {
        const Demand demand = demand_of(pricer, &form, divide_up(keys, pieces));
        const double cycles =
            launch_cycles(generation, demand) +
            (pieces > 1 ? step_cycles(generation, 2 * (double)pieces * results, F32) : 0);
        if (cycles < best->cycles) {
            best->method = &fused_attention_method.method;
            best->cycles = cycles;
            best->split = pieces > 1 ? divide_up(keys, pieces) : 0;
            best->detail = duplicate(context, &form, sizeof form);
        }
        if (demand.blocks >= generation->processors * resident_blocks(generation, demand.block))
            return;
    }
}

Schedule cuda_attention(const Target *target, Context *context, const Node *node) {
    static const struct {
        int queries, keys;
    } blocks[] = {{128, 64}, {64, 64}, {64, 32}, {32, 32}, {16, 32}};
    const Shape space = attention_space(node);
    const AttentionAxes axes = attention_axes(space);
    const Pricer pricer = {gpu_of(target)->generation, node->attention, space, axes};
    const Arrangement factor = {node->attention->dtype};
    Schedule best = {NULL,
                     "direct",
                     "attention",
                     .right = 1,
                     .vector_axis = axes.value,
                     .arranged = {factor, factor},
                     .sum = F32,
                     .cycles = INFINITY};
    if (larger(space.size[axes.depth], space.size[axes.value]) > LONGEST_VECTOR) return best;
    for (int i = 0; i < COUNT_OF(blocks); i++) {
        const AttentionForm form = in_blocks_of(&pricer, blocks[i].queries, blocks[i].keys);
        if (fits(&form) && space.size[axes.query] > 1) try_form(context, &pricer, form, &best);
    }
    if (space.size[axes.query] <= FEW_QUERIES)
        try_form(context, &pricer, one_query_at_a_time(&pricer), &best);
    return best;
}
