// Witness: the forms of mma, ldmatrix and cp.async that cute_gemm.cu leaves out, with its launch
// and its results. In those named _trans, B(n,k) = B[k*32+n].
#include "cute_gemm.cu"

#include "cute_bytes.cu"

#define WITNESS(name) extern "C" __global__ void name(const half_t *A, const half_t *B, float *C)

using Short = SM80_16x8x8_F32F16F16F32_TN;
using Long = SM80_16x8x16_F32F16F16F32_TN;

// B goes through cp.async and ldmatrix. A thread that is not `wanted` copies zeros.
template <class Op, class Load, class LayoutB>
__device__ void through_shared(const half_t *A, const half_t *B, float *C, bool wanted = true) {
    __shared__ alignas(128) half_t b[32 * 64];
    for (int i = threadIdx.x; i < 256; i += 128)
        SM80_CP_ASYNC_CACHEGLOBAL_ZFILL<uint128_t>::copy(((const uint128_t *)B)[i],
                                                         ((uint128_t *)b)[i], wanted);
    cp_async_fence();
    cp_async_wait<0>();
    __syncthreads();
    auto mma = make_tiled_mma(Op{}, Warps{}, Tile<_32, _32, Underscore>{});
    auto thread = mma.get_slice(threadIdx.x);
    auto gA = make_tensor(make_gmem_ptr(A), RowK{});
    auto gC = make_tensor(make_gmem_ptr(C), RowC{});
    auto rA = thread.partition_fragment_A(gA);
    auto rB = thread.partition_fragment_B(make_tensor(make_gmem_ptr(B), RowK{}));
    auto rC = thread.partition_fragment_C(gC);
    auto load = make_tiled_copy_B(Copy_Atom<Load, half_t>{}, mma);
    auto part = load.get_slice(threadIdx.x);
    copy(DefaultCopy{}, thread.partition_A(gA), rA);
    copy(load, part.partition_S(make_tensor(make_smem_ptr(b), LayoutB{})), part.retile_D(rB));
    clear(rC);
    gemm(mma, rA, rB, rC);
    copy(rC, thread.partition_C(gC));
}

WITNESS(cute_k8_direct) { direct<Short>(A, B, C); }
WITNESS(cute_x1) { through_shared<Short, SM75_U32x1_LDSM_N, RowK>(A, B, C); }
WITNESS(cute_x1_trans) { through_shared<Short, SM75_U16x2_LDSM_T, ColK>(A, B, C); }
WITNESS(cute_x4_trans) { through_shared<Long, SM75_U16x8_LDSM_T, ColK>(A, B, C); }

// B(n,k) counts as zero for k >= 40.
WITNESS(cute_zero_fill) {
    through_shared<Long, SM75_U32x4_LDSM_N, RowK>(A, B, C, threadIdx.x % 8 < 5);
}
