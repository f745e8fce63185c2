/* Usage: witness IMAGE KERNEL
 * Runs one of the witnesses on small integers, and compares with what its comment promises. */
#include "gpu.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { THREADS = 128, BLOCKS = 3, LENGTH = THREADS * BLOCKS, SUMMED = 77 };
enum { SIDE = 32, DEPTH = 64, FACTOR = SIDE * DEPTH, PRODUCT = SIDE * SIDE };

static const char *name;
static float x[2 * FACTOR];

static bool is(const char *kernel) { return strcmp(name, kernel) == 0; }

static bool has_bytes(void) { return strstr(name, "_s8") != NULL; }

/* An element of A or B, as a kernel whose name has `if_unsigned` in it would read that. */
static float element(float value, const char *if_unsigned) {
    return value < 0 && strstr(name, if_unsigned) ? value + 256 : value;
}

static float sum(int first, int count) {
    float total = 0;
    for (int i = first; i < first + count; i++) total += x[i];
    return total;
}

static float segment_sum(int i) {
    int count = 1;
    while (x[i] < 0 && (i + count) % 32 && x[i + count] >= 0) count++;
    return sum(i, count);
}

static float extreme_of_four(int i, float (*choose)(float, float)) {
    const float *four = x + i / 4 * 4;
    return choose(choose(four[0], four[1]), choose(four[2], four[3]));
}

static float weighted_range(int first) {
    float highest = 0, lowest = 0;
    for (int lane = 0; lane < 32; lane++) {
        highest = fmaxf(highest, x[first + lane] * lane);
        lowest = fminf(lowest, x[first + lane] * lane);
    }
    return highest - lowest;
}

static float product(int m, int n) {
    const float *b = x + FACTOR;
    float total = 0;
    for (int k = 0; k < (is("cute_zero_fill") ? 40 : DEPTH); k++)
        total += element(x[m * DEPTH + k], "u8_s8") *
                 element(strstr(name, "_trans") ? b[k * SIDE + n] : b[n * DEPTH + k], "s8_u8");
    return total;
}

static int result_count(void) {
    if (strstr(name, "cute_")) return PRODUCT;
    if (is("cub_block_sum") || is("cub_block_raking")) return BLOCKS;
    return LENGTH / (is("cub_warp8_sum") ? 8 : is("cub_warp_isum") ? 32 : 1);
}

static float expected(int i) {
    if (strstr(name, "cute_")) return product(i / SIDE, i % SIDE);
    if (is("cub_block_sum")) return sum(i * THREADS, SUMMED);
    if (is("cub_block_raking")) return sum(i * THREADS, THREADS);
    if (is("cub_warp8_sum")) return sum(i * 8, 8);
    if (is("cub_warp_isum")) return sum(i * 32, 32);
    if (is("cub_block_scan")) return sum(i / THREADS * THREADS, i % THREADS + 1);
    if (is("cub_transpose")) return x[i / 16 * 16 + i % 4 * 4 + i / 4 % 4];
    if (is("cub_broadcast")) return x[i / 8 * 8 + 5];
    if (is("cub_segments")) return segment_sum(i);
    if (is("groups_sum")) return sum(i / 32 * 32, 32);
    if (is("groups_votes"))
        return (extreme_of_four(i, fminf) > -3) + 2 * (extreme_of_four(i, fmaxf) == 4);
    if (is("cub_range")) return weighted_range(i / 32 * 32);
    if (is("pair_f16") || is("pair_bf16")) return x[i];
    if (is("pipeline_short_copy")) return i % 4 == 3 ? 0 : x[i];
    exit(BAD_USAGE);
}

/* In the kernel's type. */
static CUdeviceptr upload(const float *values) {
    static const uint16_t halves[] = {0, 0x3c00, 0x4000, 0x4200, 0x4400};
    uint32_t words[FACTOR];
    uint16_t shorts[FACTOR];
    int8_t bytes[FACTOR];
    memcpy(words, values, sizeof words);
    for (int i = 0; i < FACTOR; i++) {
        uint16_t upper = words[i] >> 16;
        shorts[i] = strstr(name, "bf16") ? upper : (upper & 0x8000) | halves[abs((int)values[i])];
        if (is("cub_warp_isum")) words[i] = (int)values[i];
        bytes[i] = (int8_t)values[i];
    }
    if (has_bytes()) return on_device(bytes, sizeof bytes);
    bool is_short = strstr(name, "cute_") && !strstr(name, "tf32");
    return is_short ? on_device(shorts, sizeof shorts) : on_device(words, sizeof words);
}

int main(int argc, char **argv) {
    if (argc != 3) return BAD_USAGE;
    name = argv[2];
    uint32_t state = 1;
    for (int i = 0; i < 2 * FACTOR; i++) {
        state = state * 1664525 + 1013904223;
        x[i] = (int)(state >> 16) % 9 - 4;
    }
    start_gpu();
    CUmodule module = load_module(argv[1]);
    union {
        float real;
        int whole;
    } y[PRODUCT];
    CUdeviceptr a = upload(x), b = upload(x + FACTOR), out = on_device(NULL, sizeof y);
    int summed = SUMMED;
    if (strstr(name, "cute_"))
        run_kernel(module, name, 1, THREADS, (void *[]){&a, &b, &out});
    else
        run_kernel(module, name, BLOCKS, THREADS, (void *[]){&a, &out, &summed});
    must(cuMemcpyDtoH(y, out, sizeof y));
    for (int i = 0; i < result_count(); i++) {
        float actual = is("cub_warp_isum") || has_bytes() ? y[i].whole : y[i].real;
        if (actual == expected(i)) continue;
        fprintf(stderr, "result %d is %g, not %g\n", i, actual, expected(i));
        return WRONG_RESULT;
    }
    return 0;
}
