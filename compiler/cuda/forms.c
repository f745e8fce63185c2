#include "cuda/forms.h"

#include "cuda/machine.h"

const TileShape tile_shapes[TILE_SHAPES] = {
    {128, 128, true, 2, 4, 3},  {128, 64, true, 2, 2, 4},  {64, 64, true, 2, 2, 4},
    {32, 32, true, 2, 2, 4},    {16, 64, true, 1, 4, 4},   {128, 128, false, 16, 16, 2},
    {128, 64, false, 16, 8, 3}, {64, 64, false, 8, 16, 3}, {32, 32, false, 8, 8, 3},
};

const PatchShape patch_shapes[PATCH_SHAPES] = {{1, 1}, {1, 4}, {2, 2}, {2, 4},
                                               {1, 8}, {4, 1}, {8, 1}};

int tile_threads(const TileShape *tile) {
    return tile->down * tile->across * (tile->tensor_cores ? WARP : 1);
}

const char *tile_name(Context *context, const TileShape *tile, int element_size) {
    return format(context, "%d x %d x %d tiles%s", tile->rows, tile->columns,
                  STEP_BYTES / element_size, tile->tensor_cores ? " on tensor cores" : "");
}
