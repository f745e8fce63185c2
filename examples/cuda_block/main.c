/* Calls the kernel that nncc compiles from block.lua, y = relu(conv(x, w) + x), on a stream of a
 * GPU, and checks it against plain loops. cudaMalloc and cudaStreamCreate would serve as well. */
#include <cuda.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "block.h"

enum { SIDE = 14, CHANNELS = 32, TAPS = 9, PIXELS = SIDE * SIDE };

/* The spec declares x and y channels-last, and the weights row-major. */
static float x[PIXELS][CHANNELS], y[PIXELS][CHANNELS], w[CHANNELS][CHANNELS][TAPS];

/* Both the driver and the kernel give 0 for success. */
#define CHECK(call) check(call, #call)
static void check(int error, const char *call) {
    if (!error) return;
    fprintf(stderr, "cuda_block: error %d from %s\n", error, call);
    exit(EXIT_FAILURE);
}

static void *allocate(size_t size) {
    CUdeviceptr memory = 0;
    CHECK(cuMemAlloc(&memory, size));
    return (void *)memory;
}

/* Small whole numbers, whose sums are exact in any order. */
static float *upload_random(void *tensor, size_t size, CUstream stream) {
    float *values = tensor, *on_device = allocate(size);
    for (size_t i = 0; i < size / sizeof(float); i++) values[i] = (float)(rand() % 9 - 4);
    CHECK(cuMemcpyHtoDAsync((CUdeviceptr)on_device, values, size, stream));
    return on_device;
}

static float expected(int pixel, int k) {
    float sum = x[pixel][k];
    for (int tap = 0; tap < TAPS; tap++) {
        const int row = pixel / SIDE + tap / 3 - 1, column = pixel % SIDE + tap % 3 - 1;
        if (row < 0 || row >= SIDE || column < 0 || column >= SIDE) continue;
        for (int c = 0; c < CHANNELS; c++) sum += x[row * SIDE + column][c] * w[k][c][tap];
    }
    return fmaxf(sum, 0);
}

int main(void) {
    CUdevice device;
    CUcontext primary;
    CUstream stream;
    char name[100];
    CHECK(cuInit(0));
    CHECK(cuDeviceGet(&device, 0));
    CHECK(cuDeviceGetName(name, sizeof name, device));
    CHECK(cuDevicePrimaryCtxRetain(&primary, device));
    CHECK(cuCtxSetCurrent(primary));
    CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));

    /* Everything that the kernel is given is device memory. */
    const float *device_x = upload_random(x, sizeof x, stream);
    const float *device_w = upload_random(w, sizeof w, stream);
    float *device_y = allocate(sizeof y);
    void *packed = allocate(BLOCK_PACKED_SIZE);
    nncc_context context = {.workspace_size = BLOCK_WORKSPACE_SIZE(1), .stream = stream};
    context.workspace = allocate(context.workspace_size);

    /* The first two only enqueue. The query waits, and gives what only the device could know. */
    CHECK(block_pack(&context, packed, BLOCK_PACKED_SIZE, device_w));
    CHECK(block(&context, packed, device_x, device_y));
    CHECK(cuMemcpyDtoHAsync(y, (CUdeviceptr)device_y, sizeof y, stream));
    CHECK(block_query(&context, 1));

    int wrong = 0;
    for (int pixel = 0; pixel < PIXELS; pixel++)
        for (int k = 0; k < CHANNELS; k++) wrong += y[pixel][k] != expected(pixel, k);
    printf("cuda_block is %s on %s: %d of %d values differ from plain loops\n",
           wrong ? "WRONG" : "correct", name, wrong, PIXELS * CHANNELS);
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
