/* How a layer is cut into tiles and blocks of them, and what that costs. */
#include <math.h>

#include "cpu/tile/shape.h"
#include "cpu/winograd/winograd.h"

enum {
    LINE = CACHE_LINE / sizeof(float),
    FEWEST_LANES = 4,
    FEW_CHANNELS = 32,
    /* Fewer tiles than this would not pay for a pass over the weights. */
    FEWEST_TILES = 16,
    MOST_TILES = 48,
    /* Tiles that are a multiple of this many channels apart would crowd a few sets of the cache. */
    CROWDED_CHANNELS = CACHE_WAY / 4 / sizeof(float),
};

/* An odd number of lines, so that the planes differ in cache set. */
int64_t plane_size(int64_t floats) { return (divide_up(floats, LINE) | 1) * LINE; }

/* With dilation, that many tiles are interleaved. */
static int64_t count_tiles(int64_t size, int outputs, int64_t dilation) {
    const int64_t span = outputs * dilation;
    return size / span * dilation + smaller(size % span, dilation);
}

static RowSplit split_block(const Isa *isa, const WinogradLayer *layer, int64_t block) {
    const TileForm form = {(int)(layer->panel / lanes_of(isa, sizeof(float))), false, .taps = 1};
    return split_rows(isa, form, block);
}

/* Few channels have few weights, and it is then the scratch that should stay in the first-level
 * cache. Of the small blocks, this is the one that wastes least. */
static int64_t small_block(const Isa *isa, const WinogradLayer *layer, int64_t tiles) {
    enum { SMALLEST = 6, LARGEST = 12 };
    int64_t best = tiles;
    double least = INFINITY;
    for (int64_t block = SMALLEST; block <= smaller(tiles, LARGEST); block++) {
        const double cycles =
            (double)divide_up(tiles, block) * split_block(isa, layer, block).cycles;
        if (cycles >= 0.97 * least) continue;
        best = block;
        least = cycles;
    }
    return best;
}

static int64_t choose_block(const Isa *isa, const WinogradLayer *layer, const Blocking *blocking) {
    if (layer->plain_filters) return blocking->tiles_along[DOWN] * blocking->tiles_along[ACROSS];
    if (blocking->is_narrow && blocking->points > MOST_POINTS)
        return small_block(isa, layer, blocking->tiles);
    const int64_t bytes =
        blocking->points * (blocking->channels + layer->panel) * (int64_t)sizeof(float);
    const int64_t most = clamp(2 * (int64_t)CACHE_SHARE / bytes, FEWEST_TILES, MOST_TILES);
    return divide_up(blocking->tiles, larger(divide_down(blocking->tiles + most / 3, most), 1));
}

Blocking choose_blocking(const Isa *isa, const WinogradLayer *layer) {
    const int64_t *size = layer->shape.size;
    Blocking blocking = {
        .tiles = size[AXIS_IMAGE], .points = 1, .input_lanes = lanes_of(isa, sizeof(float))};
    for (int axis = DOWN; axis <= ACROSS; axis++) {
        const Winograd winograd = winograd_for(layer->outputs, (int)size[AXIS_TAP_ROW + axis]);
        blocking.along[axis] = layer->plain_filters ? with_cheap_filter(winograd) : winograd;
        blocking.tiles_along[axis] =
            count_tiles(size[AXIS_ROW + axis], winograd.outputs, layer->dilation[axis]);
        blocking.tiles *= blocking.tiles_along[axis];
        blocking.points *= winograd.points;
    }
    while (blocking.input_lanes > FEWEST_LANES && size[AXIS_CHANNEL] <= blocking.input_lanes / 2)
        blocking.input_lanes /= 2;
    blocking.channels = round_up(size[AXIS_CHANNEL], blocking.input_lanes);
    if (blocking.channels % CROWDED_CHANNELS == 0) blocking.channels += LINE;
    blocking.is_narrow = blocking.channels <= FEW_CHANNELS;
    blocking.block = choose_block(isa, layer, &blocking);
    blocking.input_plane = plane_size(blocking.block * blocking.channels);
    blocking.sum_plane = plane_size(blocking.block * layer->panel);
    return blocking;
}

/* For one unit's products. */
static double tiled_cycles(const Isa *isa, const WinogradLayer *layer, const Blocking *blocking) {
    /* A point's panel that leaves the first-level cache is loaded again by each register tile. */
    enum { LARGEST_PANEL = 24 << 10 };
    const double channels = (double)layer->shape.size[AXIS_CHANNEL];
    const RowSplit split = split_block(isa, layer, blocking->block);
    const double panel_bytes = channels * (double)layer->panel * sizeof(float);
    const double reloads = split.tiles > 1 ? overflow_factor(panel_bytes, LARGEST_PANEL) : 1;
    return (double)blocking->points * (channels + 2) * split.cycles * reloads;
}

double winograd_cycles(const Isa *isa, WinogradLayer layer) {
    layer.shape.size[AXIS_IMAGE] = 1;
    const int64_t *size = layer.shape.size;
    const Blocking blocking = choose_blocking(isa, &layer);
    const int lanes = lanes_of(isa, sizeof(float));
    const double panels = (double)divide_up(size[AXIS_FILTER], layer.panel);
    const double blocks = (double)divide_up(blocking.tiles, blocking.block);
    const double products =
        blocks * panels *
        (layer.plain_filters ? plain_cycles : tiled_cycles)(isa, &layer, &blocking);
    const int64_t stored =
        layer.plain_filters ? size[AXIS_TAP_ROW] * size[AXIS_TAP_COLUMN] : blocking.points;
    const double first_pass = streaming_cycles(
        panels * (double)(stored * size[AXIS_CHANNEL] * layer.panel) * sizeof(float),
        layer.all_weights);
    const double streaming = first_pass + (blocks - 1) * first_pass / 3;
    /* In cycles for each vector, from a fit. A tile that is one line has half the work. */
    const double share = (blocking.is_narrow ? 0.6 : 1) * (blocking.points > MOST_POINTS ? 1 : 0.5);
    const double spread = share * (4.5 + layer.outputs / 2.0),
                 collect = share * (2.5 + layer.outputs / 2.0);
    const double transforms = (double)blocking.points * (double)blocking.tiles *
                              (spread * (double)divide_up(size[AXIS_CHANNEL], lanes) +
                               collect * (double)divide_up(size[AXIS_FILTER], lanes));
    return (double)size[AXIS_GROUP] * (overlapped(products, streaming) + transforms);
}
