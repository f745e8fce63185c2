/* The shapes of tile that a product can have, and the cost model that ranks them. Its figures are
 * the published rates of a large GPU, rounded. None was measured. */
#ifndef NNCC_CUDA_COST_H
#define NNCC_CUDA_COST_H

#include "cuda/launch.h"

enum {
    UNTILED = -1,    /* the form of a product that untiled.c computes */
    STEP_BYTES = 64, /* of the sum, that each row of a tile advances by in a step */
};

typedef struct {
    int rows, columns;
    bool tensor_cores;
    int down, across; /* the grid that shares the tile: warps on tensor cores, or else threads */
    int stages;       /* with asynchronous copies; there are two without */
} TileShape;

/* A Schedule's `form` is a position in this, or UNTILED. */
extern const TileShape tile_shapes[];

int tile_threads(const TileShape *tile);
const char *tile_name(Context *context, const TileShape *tile, int element_size);
/* Whether every GPU of the target has cp.async, and mma for both half types. */
static inline bool is_ampere_or_later(const Gpu *gpu) { return gpu->architectures.items[0] >= 80; }

Schedules cuda_schedules(const Target *target, Context *context, const Problem *problem);

#endif
