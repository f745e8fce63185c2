// Kernels for launch.c. Each element of y is 1 if its thread saw what it should.
#define KERNEL(name) extern "C" __global__ void name(int *x, int *y, int one)
#define T threadIdx.x
#define I (blockIdx.x * 64 + T)

KERNEL(rejoin_after_loop) {
    int total = 0;
    for (int i = 0; i < T; i += one) total += x[i];
    y[I] = __shfl_xor_sync(~0u, total, 1) == (T ^ 1) * ((T ^ 1) - 1) / 2;
}

KERNEL(sync_in_two_branches) {
    __shared__ volatile int staged[64];
    if (T % 2 == one) {
        staged[T] = 5;
        asm volatile("bar.warp.sync -1; // odd" ::: "memory");
        y[I] = staged[T - 1] == 7;
    } else {
        staged[T] = 7;
        asm volatile("bar.warp.sync -1; // even" ::: "memory");
        y[I] = staged[T + 1] + one == 6;
    }
}

KERNEL(shuffle_after_exits) {
    y[I] = 1;
    if (T % 32 >= 8 * one) return;
    y[I] = __shfl_sync(~0u, T, 3) == T / 32 * 32 + 3;
}

// Lane 2 never meets lane 0, but lane 1 meets each in turn.
KERNEL(chain_of_syncs) {
    __shared__ volatile int value;
    if (T == 0) value = 9;
    if (T < 2 * one) __syncwarp(3);
    if (T == 1 || T == 2) __syncwarp(6);
    y[I] = T != 2 || value == 9;
}

KERNEL(votes_at_barriers) {
    int count = __syncthreads_count(T % 4 == one);
    int all = __syncthreads_and(T < 64 * one) + 2 * __syncthreads_and(T != one);
    int any = __syncthreads_or(T == 63 * one) + 2 * __syncthreads_or(T > 63 * one);
    y[I] = count == 16 && all == 1 && any == 1;
}

KERNEL(atomics) {
    __shared__ int cells[6];
    if (T < 6) cells[T] = 0;
    __syncthreads();
    atomicAdd(cells, T);
    atomicMin(cells + 1, -(int)T);
    atomicMax(cells + 2, T);
    atomicOr(cells + 3, 1 << T % 8);
    atomicInc((unsigned *)cells + 4, 9);
    int winners = __syncthreads_count(atomicCAS(cells + 5, 0, T + 1) == 0);
    y[I] = cells[0] == 2016 && cells[1] == -63 && cells[2] == 63 && cells[3] == 255 &&
           cells[4] == 4 && winners == 1 && atomicAdd(x, one) < 128;
}

__device__ int initial[3] = {4, 5, 6};
__device__ int *pointer = initial + 1;

__device__ __noinline__ int follow(const int *address) { return *address; }

KERNEL(generic_addresses) {
    __shared__ int staged[64];
    int own = 7 * one;
    staged[T] = 6;
    y[I] = follow(T % 3 == 0 ? pointer : T % 3 == 1 ? staged + T : &own) == 5 + T % 3;
}

// The other half of the register, which the instruction ignores, is undefined.
KERNEL(partly_defined_operand) {
    ((volatile short *)y)[2 * I] = 0x0302;
    y[I] = __dp2a_lo(0x00010001, ((volatile int *)y)[I], 0) == 5;
}

// Enough barriers for the clock of the race checks to start again, with a copy in flight.
KERNEL(long_run) {
    __shared__ volatile int staged[64];
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4;"
                 :
                 : "r"((unsigned)__cvta_generic_to_shared((int *)staged + T)), "l"(x + T)
                 : "memory");
    for (int i = 0; i < 1100000 * one; i++) __syncthreads();
    asm volatile("cp.async.wait_all;" ::: "memory");
    __syncthreads();
    y[I] = staged[T ^ 33] == (T ^ 33);
}
