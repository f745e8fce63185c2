// Kernels for launch.c whose requests to memory have known costs.
#define KERNEL(name) extern "C" __global__ void name(int *x, int *y, int step)
#define T threadIdx.x
#define I (blockIdx.x * 64 + T)

KERNEL(global_stride) { y[I] = x[T * step]; }
KERNEL(global_shift) { y[I] = x[T + step]; }

template <class Element> __device__ void read_shared(int *y, int step) {
    __shared__ Element staged[2048];
    for (int i = T; i < 2048; i += 64) staged[i] = Element{};
    __syncthreads();
    ((Element *)y)[I] = staged[T % 32 * step];
}
KERNEL(shared_bytes) { read_shared<char>(y, step); }
KERNEL(shared_words) { read_shared<int>(y, step); }
KERNEL(shared_vectors) { read_shared<int4>(y, step); }

// Rows that are `step` times 16 bytes apart.
KERNEL(matrix_rows) {
    __shared__ int4 staged[512];
    for (int i = T; i < 512; i += 64) staged[i] = int4{};
    __syncthreads();
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];"
                 : "=r"(y[I]), "=r"(x[I])
                 : "r"((unsigned)__cvta_generic_to_shared(staged + T % 32 * step))
                 : "memory");
}

KERNEL(nested_loops) {
    int total = 0;
#pragma unroll 1
    for (int i = 0; i < step; i++) {
#pragma unroll 1
        for (int j = 0; j < step; j++) total += ((volatile int *)x)[T];
        y[I] = total;
    }
}
