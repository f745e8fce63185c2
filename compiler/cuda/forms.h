/* The forms that a product can have. */
#ifndef NNCC_CUDA_FORMS_H
#define NNCC_CUDA_FORMS_H

#include "base/text.h"
#include "cuda/machine.h"
#include "graph/dtype.h"

enum {
    TILE_SHAPES = 10,
    PATCH_SHAPES = 7,
};

typedef struct {
    int rows, columns;
    bool tensor_cores;
    int down, across; /* the grid that shares the tile: warps on tensor cores, or else threads */
    int stages;       /* from Ampere on; older GPUs have two */
    int step_bytes;   /* of the sum, that each row advances by in a step */
} TileShape;

/* The positions of the image that a thread of the sliding kernel takes at once, at most. */
typedef struct {
    int down, across;
} PatchShape;

extern const TileShape tile_shapes[TILE_SHAPES];
extern const PatchShape patch_shapes[PATCH_SHAPES];

int tile_threads(const TileShape *tile);
/* Whether the registers of two blocks fit a multiprocessor, so that each hides the other's
 * barriers. Those of the largest tiles do only if a thread's copies are few, and do not pass
 * through them. */
bool fits_twice(const TileShape *tile, int copies, bool converts);
int tile_stages(const Generation *generation, const TileShape *tile);
/* Its registers are an estimate. */
Footprint tile_footprint(const Generation *generation, const TileShape *tile, int element_size);
/* The class in templates/cuda/sums.cu.in for two `slices` of that type. */
const char *print_sums_type(Context *context, const TileShape *tile, Dtype staged,
                            const char *slices);
const char *tile_name(Context *context, const TileShape *tile, int element_size);

#endif
