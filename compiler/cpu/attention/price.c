/* The sizes of the blocks, and what they cost. */
#include <math.h>

#include "cpu/attention/attention.h"

/* For each vector of scores: their mask, their exponential and their sum. */
enum { SOFTMAX_CYCLES = 12 };

/* For each row and term of a product that is so many vectors wide, in panels of `panel` vectors. */
static double product_cycles(const Isa *isa, int64_t rows, int64_t vectors, int64_t panel) {
    const TileShape shape = tile_shape(float_microkernel(isa), (int)panel);
    return (double)divide_up(vectors, panel) * split_rows(isa, shape, rows).cycles / (double)rows;
}

/* A block's scores take a share of the first-level cache. With no cache, memory is scarce, and a
 * block is only long enough to repay scaling down its totals. */
static int64_t keys_in_block(const Machine *machine, int64_t queries) {
    enum { ENOUGH_KEYS = 32 };
    return has_caches(machine) ? share_of(machine->first) / FLOAT_SIZE / queries : ENOUGH_KEYS;
}

/* For each key of a block that has so many vectors of queries. */
static double block_cycles(const Isa *isa, Shape space, int64_t vectors, AttentionBlocks *blocks) {
    const int lanes = lanes_of(isa, FLOAT_SIZE);
    const AttentionAxes axes = attention_axes(space);
    const int64_t depth = space.size[axes.depth], values = divide_up(space.size[axes.value], lanes);
    const int64_t height =
        split_ranged_rows(isa, tile_shape(float_microkernel(isa), (int)vectors), INT32_MAX).rows;
    blocks->queries = vectors * lanes;
    blocks->keys = round_up(keys_in_block(isa->machine, blocks->queries), height);
    double least = INFINITY;
    for (int64_t panel = smaller(values, WIDEST_TILE); panel >= 1; panel--) {
        const double cycles = product_cycles(isa, blocks->queries, values, panel);
        if (cycles < least) blocks->value_panel = panel * lanes;
        least = fmin(least, cycles);
    }
    return (double)depth * product_cycles(isa, blocks->keys, vectors, vectors) +
           (double)(vectors * SOFTMAX_CYCLES) + (double)blocks->queries * least;
}

Schedule attention_schedule(const Target *target, Context *context, const Node *node) {
    enum { FOLDING = 10 /* cycles, to finish a dot product */ };
    const Isa *isa = isa_of(target);
    const int lanes = lanes_of(isa, FLOAT_SIZE);
    const Shape space = attention_space(node);
    const AttentionAxes axes = attention_axes(space);
    const int64_t features = space.size[axes.depth] + space.size[axes.value];
    const Size queries = size_at(space, axes.query);
    const double alone = (double)divide_up(features, lanes) + FOLDING;
    AttentionBlocks best = {0};
    double least = INFINITY;
    for (int64_t vectors = 1; vectors <= smaller(divide_up(queries.bound, lanes), WIDEST_TILE);
         vectors++) {
        AttentionBlocks blocks = {node->attention};
        const double block = block_cycles(isa, space, vectors, &blocks);
        blocks.few = smaller((int64_t)(block / 2 / alone), blocks.queries / 2);
        /* On average a ranged size leaves half a block. */
        const int64_t rest =
            queries.extent ? blocks.queries / 2 + 1 : queries.bound % blocks.queries;
        const int64_t whole = queries.bound / blocks.queries / (queries.extent ? 2 : 1);
        const double cycles =
            (double)whole * block + (rest <= blocks.few ? (double)rest * alone : block);
        if (cycles < least) best = blocks;
        least = fmin(least, cycles);
    }
    const double keys = (double)count_over(space, axis_range(0, axes.query) | axis_bit(axes.key));
    return (Schedule){&attention_method.method,
                      "direct",
                      "attention",
                      .right = 1,
                      .vector_axis = axes.value,
                      .arranged = {{.dtype = F32}, {.dtype = F32}},
                      .sum = F32,
                      .cycles = least * keys * (queries.extent ? 2 : 1),
                      .summary = queries.bound <= best.few
                                     ? "one query at a time"
                                     : format(context, "blocks of %d queries by %d keys",
                                              (int)best.queries, (int)best.keys),
                      .detail = duplicate(context, &best, sizeof best)};
}
