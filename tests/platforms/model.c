/* Calls the kernels of model.lua, built with -D rows=1..3. Its exit status says what was wrong. */
#include <string.h>

#include "model.h"

enum { ROWS = 2, WIDTH = 72 };
enum { RIGHT, REFUSED, WRONG_FLOATS, WRONG_BYTES, WRONG_DESCRIPTOR };

int main(void) {
    static char workspace[PRODUCT_WORKSPACE_SIZE(1) + BYTES_WORKSPACE_SIZE(1) + 1];
    const nncc_context context = {.workspace = workspace, .workspace_size = sizeof workspace};
    static float x[ROWS][WIDTH], y[ROWS][WIDTH];
    x[0][0] = x[1][WIDTH - 1] = 2;
    if (product(&context, x[0], y[0], ROWS)) return REFUSED;
    for (int i = 0; i < WIDTH; i++)
        if (y[0][i] != 2 * (i % 7) || y[1][i] != 2 * ((WIDTH * (WIDTH - 1) + i) % 7))
            return WRONG_FLOATS;

    uint8_t left[2 * 8];
    int8_t right[8 * 16];
    int32_t sums[2 * 16];
    memset(left, 255, sizeof left);
    memset(right, -128, sizeof right);
    if (bytes(&context, left, right, sums)) return REFUSED;
    for (int i = 0; i < 2 * 16; i++)
        if (sums[i] != 8 * 255 * -128) return WRONG_BYTES;
    return nncc_ranges_of(&product_kernel)->ranges[0].high == 3 ? RIGHT : WRONG_DESCRIPTOR;
}
