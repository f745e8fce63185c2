// Kernels for launch.c. Each is sound when `wrong` is 0, and has one fault when it is 1.
#define KERNEL(name) extern "C" __global__ void name(int *x, int *y, int wrong)
#define T threadIdx.x
#define I (blockIdx.x * 64 + T)

KERNEL(store_past_end) { y[4096 - 128 + I + wrong] = 1; }
KERNEL(load_before_start) { y[I] = x[(int)I - wrong]; }
KERNEL(null_pointer) { y[I] = (wrong ? (volatile int *)nullptr : x)[I]; }
KERNEL(misaligned_vector) { ((int4 *)y)[I] = ((int4 *)(x + wrong))[I]; }

KERNEL(past_shared_array) {
    __shared__ volatile int first[64], second[64];
    second[T] = 2;
    first[T + wrong] = 1;
    y[I] = second[T];
}

KERNEL(past_local_array) {
    int values[8];
    for (int i = 0; i < 8; i++) values[i] = x[i];
    y[I] = values[x[T % 8] + wrong];
}

// Uninitialised values

KERNEL(undefined_address) { x[I] = x[(wrong ? y : x)[I] & 1023]; }
KERNEL(undefined_store) { x[I] = (wrong ? y : x)[I] + 1; }

KERNEL(undefined_branch) {
    if ((wrong ? y : x)[I] > 7) x[I] = 0;
}

KERNEL(stale_shared) {
    __shared__ volatile int staged[64];
    if (!wrong || blockIdx.x == 0) staged[T] = 1;
    y[I] = staged[T];
}

KERNEL(undefined_half) {
    ((volatile short *)y)[2 * I] = 1;
    x[I] = (unsigned)((volatile int *)y)[I] >> 16 * wrong & 0xffff;
}

KERNEL(shuffle_from_outside) {
    if (T % 32 < 16) y[I] = __shfl_sync(0xffff, x[I], 15 + wrong);
}

// A row of A reaches only its own row of the product.
KERNEL(undefined_matrix_row) {
    int a = x[I] & 1, below = y[I];
    float top, bottom, other[2];
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%4},"
        "{%6,%6,%6,%6};"
        : "=f"(top), "=f"(other[0]), "=f"(bottom), "=f"(other[1])
        : "r"(a), "r"(below), "f"(0.f));
    x[I] = wrong ? bottom : top;
}

// Races

#define EXCHANGE(distance, first_sync, second_sync)                                                \
    __shared__ volatile int staged[64];                                                            \
    staged[T] = 1;                                                                                 \
    first_sync;                                                                                    \
    int seen = staged[T ^ distance];                                                               \
    second_sync;                                                                                   \
    staged[T] = seen

KERNEL(read_after_write) { EXCHANGE(32, if (!wrong) __syncthreads(), __syncthreads()); }
KERNEL(write_after_read) { EXCHANGE(32, __syncthreads(), if (!wrong) __syncthreads()); }
KERNEL(lanes_read_after_write) { EXCHANGE(1, if (!wrong) __syncwarp(), __syncwarp()); }
KERNEL(lanes_write_after_read) { EXCHANGE(1, __syncwarp(), if (!wrong) __syncwarp()); }
KERNEL(half_warp_sync) { EXCHANGE((8 << wrong), __syncwarp(0xffff << (T & 16)), __syncwarp()); }

KERNEL(write_after_write) {
    __shared__ volatile char bytes[64];
    bytes[T >> wrong] = T;
}

KERNEL(byte_within_word) {
    __shared__ volatile int words[64];
    words[T] = 1;
    y[I] = ((volatile char *)words)[4 * (T ^ wrong) + 3];
}

// The writer is also one of the readers: the first, or the last.
template <int writer> __device__ void overwrite_broadcast(int *y, int wrong) {
    __shared__ volatile int value;
    if (T >= 32) return;
    for (int round = 0; round < 2; round++) {
        if (T == writer) value = round;
        __syncwarp();
        y[I] = value;
        if (!wrong) __syncwarp();
    }
}
KERNEL(first_reader_writes) { overwrite_broadcast<0>(y, wrong); }
KERNEL(last_reader_writes) { overwrite_broadcast<31>(y, wrong); }

KERNEL(two_blocks_write) { ((char *)y)[I - wrong * blockIdx.x] = 1; }
KERNEL(block_reads_written) { x[I] = x[I - wrong * blockIdx.x * 64] + 1; }
KERNEL(block_writes_read) { x[I] = x[I | wrong * 64] + 1; }

KERNEL(global_exchange) {
    const int seen = x[I ^ 32];
    if (!wrong) __syncthreads();
    x[I] = seen;
}

KERNEL(read_only_then_written) { x[I] = __ldg(&x[I + 128 * !wrong]) + 1; }

KERNEL(written_then_read_only) {
    x[I] = 1;
    __syncthreads();
    y[I] = __ldg(&x[I + 128 * !wrong]);
}

// Barriers

KERNEL(return_before_barrier) {
    if (T >= 64 - wrong) return;
    __syncthreads();
    y[I] = 1;
}

KERNEL(two_barriers) {
    if (T < 32 * wrong) {
        y[I] = __syncthreads_count(T);
    } else {
        __syncthreads();
    }
}

KERNEL(lane_misses_shuffle) {
    if (T >= wrong) y[I] = __shfl_sync(~0u, x[I], 1);
    __syncthreads();
}

KERNEL(lane_outside_mask) { y[I] = __shfl_sync(~0u << wrong, x[I], 1); }

// cp.async

__device__ void copy_async(volatile int *target, const int *source, int size = 4) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2; cp.async.commit_group;"
                 :
                 : "r"((unsigned)__cvta_generic_to_shared((int *)target)), "l"(source), "r"(size)
                 : "memory");
}

KERNEL(read_of_pending_group) {
    __shared__ volatile int staged[2][64];
    for (int stage = 0; stage < 2; stage++) copy_async(&staged[stage][T], x + I);
    asm volatile("cp.async.wait_group 1;" ::: "memory");
    y[I] = staged[wrong][T];
}

KERNEL(barrier_before_wait) {
    __shared__ volatile int staged[64];
    copy_async(&staged[T], x + I);
    __syncthreads();
    asm volatile("cp.async.wait_all;" ::: "memory");
    if (!wrong) __syncthreads();
    y[I] = staged[T % 32];
}

// A copy of no bytes reads nothing, wherever it points.
KERNEL(copy_past_end) {
    __shared__ volatile int staged[64];
    copy_async(&staged[T], x + 4096, 4 * wrong);
}

KERNEL(trap) {
    if (wrong) __trap();
}
