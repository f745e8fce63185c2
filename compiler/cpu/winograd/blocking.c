/* How a layer is cut into tiles and blocks of them, and what that costs. */
#include <math.h>

#include "cpu/winograd/winograd.h"

enum {
    FEWEST_LANES = 4,
    FEW_CHANNELS = 32,
    /* Fewer tiles than this would not pay for a pass over the weights. */
    FEWEST_TILES = 16,
    MOST_TILES = 48,
};

/* Neighbouring planes then fall in different cache sets. */
int64_t plane_size(const Isa *isa, int64_t elements, int element_size) {
    const int64_t line = isa->machine->line / element_size;
    return (divide_up(elements, line) | 1) * line;
}

Winograd winograd_along(const WinogradLayer *layer, int axis) {
    return (layer->is_integer ? integer_winograd : winograd_for)(
        layer->outputs, (int)layer->shape.size[AXIS_TAP_ROW + axis]);
}

const Microkernel *microkernel_of(const Isa *isa, const WinogradLayer *layer) {
    return layer->is_integer ? find_microkernel(isa, LEFT_BROADCAST, I16, I16, true)
                             : float_microkernel(isa);
}

TileShape product_shape(const Isa *isa, int64_t panel) {
    return tile_shape(float_microkernel(isa), (int)panel / lanes_of(isa, FLOAT_SIZE));
}

static RowSplit split_block(const Blocking *blocking, int64_t tiles) {
    const int vectors = (int)blocking->layer->panel / lanes_in(blocking->isa, blocking->kernel);
    return split_rows(blocking->isa, tile_shape(blocking->kernel, vectors), tiles);
}

/* Of a point of the inputs, or of the filters. */
static int point_size(const Blocking *blocking) { return dtypes[blocking->kernel->left].size; }

/* With dilation, that many tiles are interleaved. */
static int64_t count_tiles(int64_t size, int outputs, int64_t dilation) {
    const int64_t span = outputs * dilation;
    return size / span * dilation + smaller(size % span, dilation);
}

/* Few channels have few weights, and it is then the scratch that should stay in the first-level
 * cache. Of the small blocks, this is the one that wastes least. */
static int64_t small_block(const Blocking *blocking) {
    enum { SMALLEST = 6, LARGEST = 12 };
    const int64_t tiles = blocking->tiles;
    int64_t best = tiles;
    double least = INFINITY;
    for (int64_t block = SMALLEST; block <= smaller(tiles, LARGEST); block++) {
        const double cycles = (double)divide_up(tiles, block) * split_block(blocking, block).cycles;
        if (cycles >= 0.97 * least) continue;
        best = block;
        least = cycles;
    }
    return best;
}

static int64_t choose_block(const Blocking *blocking) {
    const WinogradLayer *layer = blocking->layer;
    if (layer->plain_filters) return blocking->tiles_along[DOWN] * blocking->tiles_along[ACROSS];
    if (blocking->is_narrow && blocking->points > MOST_POINTS) return small_block(blocking);
    const int64_t bytes =
        blocking->points * (blocking->channels * point_size(blocking) + layer->panel * FLOAT_SIZE);
    const int64_t most =
        clamp(blocking->isa->machine->second.size / bytes, FEWEST_TILES, MOST_TILES);
    return divide_up(blocking->tiles, larger(divide_down(blocking->tiles + most / 3, most), 1));
}

Blocking choose_blocking(const Isa *isa, const WinogradLayer *layer) {
    const int64_t *size = layer->shape.size;
    Blocking blocking = {isa, layer, microkernel_of(isa, layer), .tiles = size[AXIS_IMAGE],
                         .points = 1};
    const int element_size = point_size(&blocking);
    blocking.input_lanes = lanes_of(isa, element_size);
    for (int axis = DOWN; axis <= ACROSS; axis++) {
        const Winograd winograd = winograd_along(layer, axis);
        blocking.along[axis] = layer->plain_filters ? with_cheap_filter(winograd) : winograd;
        blocking.tiles_along[axis] =
            count_tiles(size[AXIS_ROW + axis], winograd.outputs, layer->dilation[axis]);
        blocking.tiles *= blocking.tiles_along[axis];
        blocking.points *= winograd.points;
    }
    while (blocking.input_lanes > FEWEST_LANES && size[AXIS_CHANNEL] <= blocking.input_lanes / 2)
        blocking.input_lanes /= 2;
    blocking.channels = round_up(size[AXIS_CHANNEL], blocking.input_lanes);
    if (lines_collide(isa->machine, 2 * (int64_t)FEWEST_TILES, blocking.channels * element_size))
        blocking.channels += isa->machine->line / element_size;
    blocking.is_narrow = blocking.channels <= FEW_CHANNELS;
    Blocking fewest = blocking; /* A ranged batch may have one image. */
    if (layer->shape.extent[AXIS_IMAGE]) fewest.tiles /= size[AXIS_IMAGE];
    blocking.block = choose_block(&fewest);
    blocking.input_plane = plane_size(isa, blocking.block * blocking.channels, element_size);
    blocking.sum_plane = plane_size(isa, blocking.block * layer->panel, FLOAT_SIZE);
    return blocking;
}

/* For one unit's products. */
static double tiled_cycles(const Blocking *blocking) {
    const Isa *isa = blocking->isa;
    const WinogradLayer *layer = blocking->layer;
    /* A point's panel that leaves the first-level cache is loaded again by each register tile. */
    const double room = 0.75 * (double)isa->machine->first.size;
    const double channels = (double)layer->shape.size[AXIS_CHANNEL];
    const RowSplit split = split_block(blocking, blocking->block);
    const double panel_bytes = channels * (double)layer->panel * point_size(blocking);
    const double reloads = split.tiles > 1 ? overflow_factor(panel_bytes, room) : 1;
    return (double)blocking->points * (channels / blocking->kernel->terms + 2) * split.cycles *
           reloads;
}

/* Along each of two axes, a value takes about half as many multiply-adds as there are points. */
double output_transform_cycles(const Winograd *winograd) {
    const double load_and_store = 1.5;
    return winograd->points / 2.0 + load_and_store;
}

/* An input also comes from the second-level cache. */
double input_transform_cycles(const Isa *isa, const Winograd *winograd) {
    return output_transform_cycles(winograd) +
           isa->machine->line / isa->machine->second.bytes_per_cycle;
}

double winograd_cycles(const Isa *isa, WinogradLayer layer) {
    set_size(&layer.shape, AXIS_IMAGE, fixed(1));
    const int64_t *size = layer.shape.size;
    const Blocking blocking = choose_blocking(isa, &layer);
    const int lanes = lanes_of(isa, FLOAT_SIZE);
    const double panels = (double)divide_up(size[AXIS_FILTER], layer.panel);
    const double blocks = (double)divide_up(blocking.tiles, blocking.block);
    const double products =
        blocks * panels * (layer.plain_filters ? plain_cycles : tiled_cycles)(&blocking);
    const int64_t stored =
        layer.plain_filters ? size[AXIS_TAP_ROW] * size[AXIS_TAP_COLUMN] : blocking.points;
    const double first_pass = weight_cycles(
        isa, panels * (double)(stored * size[AXIS_CHANNEL] * layer.panel) * point_size(&blocking),
        layer.all_weights);
    const double streaming = first_pass + (blocks - 1) * first_pass / 3;
    /* A narrow layer's transforms are unrolled and stay in the first-level cache, and a tile that
     * is one-dimensional has half the work. */
    const double share = (blocking.is_narrow ? 0.6 : 1) * (blocking.points > MOST_POINTS ? 1 : 0.5);
    const Winograd *longer =
        &blocking.along[blocking.along[ACROSS].points > blocking.along[DOWN].points];
    const double transforms =
        share * (double)blocking.points * (double)blocking.tiles *
        (input_transform_cycles(isa, longer) *
             (double)divide_up(size[AXIS_CHANNEL], blocking.input_lanes) +
         output_transform_cycles(longer) * (double)divide_up(size[AXIS_FILTER], lanes));
    return (double)size[AXIS_GROUP] * (overlapped(products, streaming) + transforms);
}
