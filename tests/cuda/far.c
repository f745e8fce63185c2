/* Runs the kernels of far.lua. With the same data, each far one must give its near one's bits. */
#include <cuda.h>

#include "far.h"
#include "tap.h"

#define MUST(call) ((call) ? bail_out(#call) : (void)0)

enum { MOST_ARGUMENTS = 3, MOST_ELEMENTS = 1 << 15 };

typedef struct {
    uint16_t of[MOST_ELEMENTS];
} Halves;

/* Between the host, where it is dense, and the device, where its first axis has gaps. */
static void move_slices(const nncc_argument *argument, CUdeviceptr device, Halves *host) {
    const size_t stride = (size_t)argument->strides[0], slices = (size_t)argument->shape[0];
    const size_t length = argument->size / sizeof(uint16_t) - (slices - 1) * stride;
    MUST(slices * length > MOST_ELEMENTS);
    for (size_t i = 0; i < slices; i++) {
        const CUdeviceptr slice = device + i * stride * sizeof(uint16_t);
        MUST(argument->role == NNCC_OUTPUT
                 ? cuMemcpyDtoH(&host->of[i * length], slice, length * sizeof(uint16_t))
                 : cuMemcpyHtoD(slice, &host->of[i * length], length * sizeof(uint16_t)));
    }
}

static Halves result_of(const nncc_kernel *kernel) {
    Halves given, result = {0};
    for (uint32_t i = 0; i < MOST_ELEMENTS; i++) /* of either sign, from 1/8 to 2 */
        given.of[i] = (uint16_t)(0x3000 | (i * i * 2654435761U >> 16 & 0x8fff));
    const size_t count = kernel->argument_count;
    CUdeviceptr memory[MOST_ARGUMENTS], workspace = 0;
    void *arguments[MOST_ARGUMENTS];
    MUST(count > MOST_ARGUMENTS || cuMemAlloc(&workspace, kernel->workspace_size + 1));
    for (size_t i = 0; i < count; i++) {
        MUST(cuMemAlloc(&memory[i], kernel->arguments[i].size));
        arguments[i] = (void *)memory[i];
        if (i < count - 1) move_slices(&kernel->arguments[i], memory[i], &given);
    }
    const nncc_context context = {(void *)workspace, .workspace_size = kernel->workspace_size};
    MUST(kernel->call(&context, NULL, arguments) || kernel->query(&context, 1));
    move_slices(&kernel->arguments[count - 1], memory[count - 1], &result);
    for (size_t i = 0; i < count; i++) MUST(cuMemFree(memory[i]));
    MUST(cuMemFree(workspace));
    return result;
}

static void compare(const nncc_kernel *near, const nncc_kernel *far) {
    size_t needed = 0, available = 0, total = 0;
    for (size_t i = 0; i < far->argument_count; i++) needed += far->arguments[i].size;
    MUST(cuMemGetInfo(&available, &total));
    if (available < needed + needed / 8) {
        skip(far->name, "the GPU has too little memory");
        return;
    }
    const Halves wanted = result_of(near), got = result_of(far);
    ok(memcmp(&got, &wanted, sizeof got) == 0, "%s is %s", far->name, near->name);
}

int main(void) {
    CUdevice device = 0;
    CUcontext context = NULL;
    MUST(cuInit(0) || cuDeviceGet(&device, 0) || cuDevicePrimaryCtxRetain(&context, device) ||
         cuCtxPushCurrent(context));
    compare(&map_near_kernel, &map_far_kernel);
    compare(&transpose_near_kernel, &transpose_far_kernel);
    compare(&softmax_near_kernel, &softmax_far_kernel);
    compare(&tiles_near_kernel, &tiles_far_kernel);
    compare(&sliding_near_kernel, &sliding_far_kernel);
    return done_testing();
}
