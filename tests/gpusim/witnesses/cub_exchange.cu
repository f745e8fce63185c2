// Witness: the other shuffles, votes and reductions, with every lane index and mask from NVIDIA's
// CUB and cooperative groups; and paired conversions and short copies from the toolkit's headers.
// Launch: each kernel grid (G,1,1), block (128,1,1); x and y hold G*128 values.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cub/warp/warp_exchange.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>

namespace groups = cooperative_groups;
#define I (blockIdx.x * 128 + threadIdx.x)
#define WITNESS(name) extern "C" __global__ void name(const float *x, float *y)

template <int size> __device__ auto tile() {
    return groups::tiled_partition<size>(groups::this_thread_block());
}

// shfl.bfly: transposes each 4 x 4 matrix.
WITNESS(cub_transpose) {
    using Exchange = cub::WarpExchange<float, 4, 4, cub::WARP_EXCHANGE_SHUFFLE>;
    __shared__ Exchange::TempStorage storage[8];
    if (threadIdx.x >= 32) return;
    int first = blockIdx.x * 128 + threadIdx.x * 4;
    float in[4], out[4];
    for (int i = 0; i < 4; i++) in[i] = x[first + i];
    Exchange(storage[threadIdx.x / 4]).BlockedToStriped(in, out);
    for (int i = 0; i < 4; i++) y[first + i] = out[i];
}

// shfl.bfly: each of 32 gets their sum.
WITNESS(groups_sum) { y[I] = groups::reduce(tile<32>(), x[I], groups::plus<float>()); }

// shfl.idx: each of 8 gets the value of the sixth.
WITNESS(cub_broadcast) {
    using Scan = cub::WarpScan<float, 8>;
    __shared__ Scan::TempStorage storage[16];
    y[I] = Scan(storage[threadIdx.x / 8]).Broadcast(x[I], 5);
}

// vote.ballot: within 32, a negative value starts a segment, and is replaced by its sum.
WITNESS(cub_segments) {
    using Reduce = cub::WarpReduce<float>;
    __shared__ Reduce::TempStorage storage[4];
    float sum = Reduce(storage[threadIdx.x / 32]).HeadSegmentedSum(x[I], x[I] < 0);
    y[I] = x[I] < 0 ? sum : x[I];
}

// vote.all and vote.any: whether all of 4 are above -3, plus 2 if any is 4.
WITNESS(groups_votes) {
    unsigned members = cub::WarpMask<4>(threadIdx.x % 32 / 4);
    y[I] = __all_sync(members, x[I] > -3) + 2 * __any_sync(members, x[I] == 4);
}

// redux.min and redux.max: the range of 32, of each value times its lane.
WITNESS(cub_range) {
    using Reduce = cub::WarpReduce<int>;
    __shared__ Reduce::TempStorage storage[4];
    int value = x[I] * (threadIdx.x % 32);
    int highest = Reduce(storage[threadIdx.x / 32]).Reduce(value, cuda::maximum<>());
    int lowest = Reduce(storage[threadIdx.x / 32]).Reduce(value, cuda::minimum<>());
    y[I] = cub::ShuffleIndex<32>(highest - lowest, 0, ~0u);
}

// cvt.rn.f16x2 and cvt.rn.bf16x2: each value comes back from its own half of a pair.
WITNESS(pair_f16) {
    __half2 pair = __float22half2_rn(((const float2 *)x)[I / 2]);
    y[I] = __half2float(I % 2 ? pair.y : pair.x);
}

WITNESS(pair_bf16) {
    __nv_bfloat162 pair = __float22bfloat162_rn(((const float2 *)x)[I / 2]);
    y[I] = __bfloat162float(I % 2 ? pair.y : pair.x);
}

// cp.async with a short source: the last of each 4 becomes zero.
WITNESS(pipeline_short_copy) {
    __shared__ alignas(16) float staged[128];
    if (threadIdx.x % 4 == 0) __pipeline_memcpy_async(&staged[threadIdx.x], &x[I], 16, 4);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
    y[I] = staged[threadIdx.x];
}
