/* Usage: launch IMAGE KERNEL CHOICE
 * Runs kernel(int *x, int *y, int choice) in 2 blocks of 64 threads. Each array has 4096 elements:
 * x[i] is i, and y is undefined. Prints the first 128 of y. */
#include "gpu.h"

enum { LENGTH = 4096, BLOCKS = 2, THREADS = 64 };

int main(int argc, char **argv) {
    if (argc != 4) return BAD_USAGE;
    int values[LENGTH], choice = atoi(argv[3]);
    for (int i = 0; i < LENGTH; i++) values[i] = i;
    start_gpu();
    CUdeviceptr x = on_device(values, sizeof values), y = on_device(NULL, sizeof values);
    run_kernel(load_module(argv[1]), argv[2], BLOCKS, THREADS, (void *[]){&x, &y, &choice});
    must(cuMemcpyDtoH(values, y, sizeof values));
    for (int i = 0; i < BLOCKS * THREADS; i++) printf("%d\n", values[i]);
    return 0;
}
