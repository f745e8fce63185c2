#include "cuda/forms.h"

#include "base/arithmetic.h"

const TileShape tile_shapes[TILE_SHAPES] = {
    {128, 128, true, 2, 4, 3, 64},    {128, 64, true, 2, 2, 4, 64},   {64, 64, true, 2, 2, 3, 128},
    {64, 64, true, 2, 2, 4, 64},      {32, 32, true, 2, 2, 4, 64},    {16, 64, true, 1, 4, 4, 64},
    {128, 128, false, 16, 16, 2, 64}, {128, 64, false, 16, 8, 3, 64}, {64, 64, false, 8, 16, 3, 64},
    {32, 32, false, 8, 8, 3, 64},
};

const PatchShape patch_shapes[PATCH_SHAPES] = {{1, 1}, {1, 4}, {2, 2}, {2, 4},
                                               {1, 8}, {4, 1}, {8, 1}};

int tile_threads(const TileShape *tile) {
    return tile->down * tile->across * (tile->tensor_cores ? WARP : 1);
}

bool fits_twice(const TileShape *tile, int copies, bool converts) {
    enum { SMALL_BLOCK = 128, FEW_COPIES = 4 };
    return tile_threads(tile) <= SMALL_BLOCK || (copies <= FEW_COPIES && !converts);
}

int tile_stages(const Generation *generation, const TileShape *tile) {
    return generation->architecture >= AMPERE ? tile->stages : 2;
}

Footprint tile_footprint(const Generation *generation, const TileShape *tile, int element_size) {
    enum { BESIDE_SUMS = 64 }; /* registers, for operands and addresses */
    const int threads = tile_threads(tile), words = (int)divide_up(element_size, 4);
    return (Footprint){threads, tile->rows * tile->columns / threads * words + BESIDE_SUMS,
                       tile_stages(generation, tile) * (tile->rows + tile->columns) *
                           tile->step_bytes};
}

const char *print_sums_type(Context *context, const TileShape *tile, Dtype staged,
                            const char *slices) {
    if (!tile->tensor_cores)
        return format(context, "nncc_thread_sums<%s, %d, %d>", slices, tile->down, tile->across);
    return format(context, "nncc_tensor_sums<%s, %d, %d, nncc_%s>", slices, tile->down,
                  tile->across,
                  is_byte(staged) ? "bytes"
                  : staged == F32 ? "tf32"
                                  : dtypes[staged].name);
}

const char *tile_name(Context *context, const TileShape *tile, int element_size) {
    return format(context, "%d x %d x %d tiles%s", tile->rows, tile->columns,
                  tile->step_bytes / element_size, tile->tensor_cores ? " on tensor cores" : "");
}
