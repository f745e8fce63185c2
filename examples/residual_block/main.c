/* Calls the kernel that nncc compiles from specs/residual_block.lua, y = relu(conv(x, w) + b + x),
 * checks it against plain loops, and times it. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "residual_block.h"

enum { SIDE = 56, CHANNELS = 64, WINDOW = 3, PAD = 1, TIMED_CALLS = 101 };

/* The spec declares x and y channels-last, and the weights row-major. */
static float x[SIDE][SIDE][CHANNELS], y[SIDE][SIDE][CHANNELS];
static float w[CHANNELS][CHANNELS][WINDOW][WINDOW], b[CHANNELS];

static void check(nncc_status status) {
    if (status == NNCC_OK) return;
    fprintf(stderr, "residual_block: %s\n", nncc_status_text(status));
    exit(EXIT_FAILURE);
}

static void fill_randomly(void *tensor, size_t size, float bound) {
    float *values = tensor;
    for (size_t i = 0; i < size / sizeof(float); i++)
        values[i] = bound * (float)(2.0 * rand() / RAND_MAX - 1);
}

static double expected(int row, int column, int k) {
    double sum = b[k] + (double)x[row][column][k];
    for (int i = 0; i < WINDOW; i++) {
        for (int j = 0; j < WINDOW; j++) {
            const int r = row + i - PAD, s = column + j - PAD;
            if (r < 0 || r >= SIDE || s < 0 || s >= SIDE) continue;
            for (int c = 0; c < CHANNELS; c++) sum += (double)x[r][s][c] * w[k][c][i][j];
        }
    }
    return fmax(sum, 0);
}

static double largest_error(void) {
    double largest = 0;
    for (int row = 0; row < SIDE; row++) {
        for (int column = 0; column < SIDE; column++) {
            for (int k = 0; k < CHANNELS; k++) {
                const double error = fabs(y[row][column][k] - expected(row, column, k));
                largest = isnan(error) ? INFINITY : fmax(largest, error);
            }
        }
    }
    return largest;
}

static double now(void) {
    struct timespec time;
    timespec_get(&time, TIME_UTC);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static int ascending(const void *left, const void *right) {
    const double first = *(const double *)left, second = *(const double *)right;
    return (first > second) - (first < second);
}

int main(void) {
    fill_randomly(x, sizeof x, 1);
    fill_randomly(w, sizeof w, 0.1f);
    fill_randomly(b, sizeof b, 1);

    /* The kernel allocates nothing. A zeroed context means one thread: the caller's. */
    nncc_context context = {.workspace_size = RESIDUAL_BLOCK_WORKSPACE_SIZE(1)};
    context.workspace = malloc(context.workspace_size);
    void *packed = malloc(RESIDUAL_BLOCK_PACKED_SIZE);

    /* Pack the weights once, then call as often as needed. */
    check(residual_block_pack(&context, packed, RESIDUAL_BLOCK_PACKED_SIZE, (float *)w, b));
    double seconds[TIMED_CALLS];
    for (int call = 0; call < TIMED_CALLS; call++) {
        const double start = now();
        check(residual_block(&context, packed, (float *)x, (float *)y));
        seconds[call] = now() - start;
    }
    free(packed);
    free(context.workspace);

    const double error = largest_error(), tolerance = 1e-4;
    printf("residual_block is %s: it differs from plain loops by at most %.1e\n",
           error <= tolerance ? "correct" : "WRONG", error);

    qsort(seconds, TIMED_CALLS, sizeof *seconds, ascending);
    const double median = seconds[TIMED_CALLS / 2];
    const double operations = 2.0 * SIDE * SIDE * CHANNELS * CHANNELS * WINDOW * WINDOW;
    printf("%.2f ms a call, %.1f GFLOP/s (%s, one thread, median of %d)\n", 1e3 * median,
           1e-9 * operations / median, residual_block_kernel.target, TIMED_CALLS);
    return error <= tolerance ? EXIT_SUCCESS : EXIT_FAILURE;
}
