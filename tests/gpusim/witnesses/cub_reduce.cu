// Witness: shuffles, barriers and shared memory as NVIDIA's CUB (the toolkit's CCCL) uses them.
// Launch: each kernel grid (G,1,1), block (128,1,1); x holds G*128 values.
// Expect (exact with small integers as inputs):
//   cub_block_sum(x,y,n)  y[b] = sum of x[128b .. 128b+n), 1 <= n <= 128
//   cub_block_raking(x,y) y[b] = sum of x[128b .. 128b+128)
//   cub_warp8_sum(x,y)    y[g] = sum of x[8g .. 8g+8): segmented shuffles, partial member masks
//   cub_warp_isum(x,y)    y[w] = sum of int x[32w .. 32w+32): redux.sync
//   cub_block_scan(x,y)   y[128b+i] = sum of x[128b .. 128b+i]: shfl.up
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/warp/warp_reduce.cuh>
#define I (blockIdx.x * 128 + threadIdx.x)
extern "C" __global__ void cub_block_sum(const float *x, float *y, int n) {
    using R = cub::BlockReduce<float, 128>;
    __shared__ R::TempStorage t;
    float s = R(t).Sum(x[I], n);
    if (!threadIdx.x) y[blockIdx.x] = s;
}
extern "C" __global__ void cub_block_raking(const float *x, float *y) {
    using R = cub::BlockReduce<float, 128, cub::BLOCK_REDUCE_RAKING>;
    __shared__ R::TempStorage t;
    float s = R(t).Sum(x[I]);
    if (!threadIdx.x) y[blockIdx.x] = s;
}
extern "C" __global__ void cub_warp8_sum(const float *x, float *y) {
    using R = cub::WarpReduce<float, 8>;
    __shared__ R::TempStorage t[16];
    float s = R(t[threadIdx.x / 8]).Sum(x[I]);
    if (threadIdx.x % 8 == 0) y[I / 8] = s;
}
extern "C" __global__ void cub_warp_isum(const int *x, int *y) {
    using R = cub::WarpReduce<int>;
    __shared__ R::TempStorage t[4];
    int s = R(t[threadIdx.x / 32]).Sum(x[I]);
    if (threadIdx.x % 32 == 0) y[I / 32] = s;
}
extern "C" __global__ void cub_block_scan(const float *x, float *y) {
    using S = cub::BlockScan<float, 128, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ S::TempStorage t;
    float s;
    S(t).InclusiveSum(x[I], s);
    y[I] = s;
}
