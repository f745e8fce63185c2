/* The forms that a product can have. */
#ifndef NNCC_CUDA_FORMS_H
#define NNCC_CUDA_FORMS_H

#include "base/text.h"
#include "cuda/machine.h"

enum {
    TILE_SHAPES = 9,
    PATCH_SHAPES = 7,
    STEP_BYTES = 64, /* of the sum, that each row of a tile advances by in a step */
};

typedef struct {
    int rows, columns;
    bool tensor_cores;
    int down, across; /* the grid that shares the tile: warps on tensor cores, or else threads */
    int stages;       /* from Ampere on; older GPUs have two */
} TileShape;

/* The positions of the image that a thread of the sliding kernel takes at once, at most. */
typedef struct {
    int down, across;
} PatchShape;

extern const TileShape tile_shapes[TILE_SHAPES];
extern const PatchShape patch_shapes[PATCH_SHAPES];

int tile_threads(const TileShape *tile);
int tile_stages(const Generation *generation, const TileShape *tile);
/* Its registers are an estimate. */
Footprint tile_footprint(const Generation *generation, const TileShape *tile, int element_size);
const char *tile_name(Context *context, const TileShape *tile, int element_size);

#endif
