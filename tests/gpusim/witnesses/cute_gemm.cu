// Witness: every lane/fragment/swizzle index comes from NVIDIA's CuTe; none is written here.
// Launch: each kernel grid (1,1,1), block (128,1,1); args (A, B, C), 16-byte aligned.
// Expect: C[m*32+n] = sum over k<64 of A[m*64+k] * B(n,k), m,n < 32, C is f32 (overwritten).
//         B(n,k) = B[n*64+k], except cute_f16_trans: B(n,k) = B[k*32+n].
//         With random integers in [-4,4] as inputs the result is exact in any summation order.
//   cute_f16         f16,  cp.async, swizzle, ldmatrix.x4 (A) and .x2 (B), mma.m16n8k16
//   cute_f16_trans   f16,  as above, but B by ldmatrix.x2.trans
//   cute_f16_direct  f16,  fragments straight from global memory: pins mma apart from ldmatrix
//   cute_bf16_direct bf16, mma.m16n8k16;   cute_tf32_direct  f32 storage, mma.m16n8k8
#include "cute_direct.cuh"
using ColK = Layout<Shape<_32, _64>, Stride<_1, _32>>;
using Async = Copy_Atom<SM80_CP_ASYNC_CACHEGLOBAL<uint128_t>, half_t>;

template <class LdB, class LB, class CopyB>
__device__ void staged(const half_t *A, const half_t *B, float *C, CopyB cb) {
    __shared__ alignas(128) half_t a[32 * 64], b[32 * 64];
    auto gA = make_tensor(make_gmem_ptr(A), RowK{});
    auto gB = make_tensor(make_gmem_ptr(B), LB{});
    auto gC = make_tensor(make_gmem_ptr(C), RowC{});
    auto sA = make_tensor(make_smem_ptr(a), composition(Swizzle<3, 3, 3>{}, RowK{}));
    auto sB = make_tensor(make_smem_ptr(b), composition(Swizzle<3, 3, 3>{}, LB{}));
    auto ca =
        make_tiled_copy(Async{}, Layout<Shape<_16, _8>, Stride<_8, _1>>{}, Layout<Shape<_1, _8>>{});
    auto ta = ca.get_slice(threadIdx.x);
    auto tb = cb.get_slice(threadIdx.x);
    copy(ca, ta.partition_S(gA), ta.partition_D(sA));
    copy(cb, tb.partition_S(gB), tb.partition_D(sB));
    cp_async_fence();
    cp_async_wait<0>();
    __syncthreads();
    auto mma = make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{}, Warps{});
    auto t = mma.get_slice(threadIdx.x);
    auto rA = t.partition_fragment_A(gA);
    auto rB = t.partition_fragment_B(make_tensor(make_gmem_ptr(B), RowK{}));
    auto rC = t.partition_fragment_C(gC);
    auto la = make_tiled_copy_A(Copy_Atom<SM75_U32x4_LDSM_N, half_t>{}, mma);
    auto lb = make_tiled_copy_B(Copy_Atom<LdB, half_t>{}, mma);
    auto xa = la.get_slice(threadIdx.x);
    auto xb = lb.get_slice(threadIdx.x);
    copy(la, xa.partition_S(sA), xa.retile_D(rA));
    copy(lb, xb.partition_S(sB), xb.retile_D(rB));
    clear(rC);
    gemm(mma, rA, rB, rC);
    copy(rC, t.partition_C(gC));
}
extern "C" __global__ void cute_f16(const half_t *A, const half_t *B, float *C) {
    staged<SM75_U32x2_LDSM_N, RowK>(A, B, C,
                                    make_tiled_copy(Async{},
                                                    Layout<Shape<_16, _8>, Stride<_8, _1>>{},
                                                    Layout<Shape<_1, _8>>{}));
}
extern "C" __global__ void cute_f16_trans(const half_t *A, const half_t *B, float *C) {
    staged<SM75_U16x4_LDSM_T, ColK>(
        A, B, C, make_tiled_copy(Async{}, Layout<Shape<_4, _32>>{}, Layout<Shape<_8, _1>>{}));
}
extern "C" __global__ void cute_f16_direct(const half_t *A, const half_t *B, float *C) {
    direct<SM80_16x8x16_F32F16F16F32_TN>(A, B, C);
}
extern "C" __global__ void cute_bf16_direct(const bfloat16_t *A, const bfloat16_t *B, float *C) {
    direct<SM80_16x8x16_F32BF16BF16F32_TN>(A, B, C);
}
extern "C" __global__ void cute_tf32_direct(const tfloat32_t *A, const tfloat32_t *B, float *C) {
    direct<SM80_16x8x8_F32TF32TF32F32_TN>(A, B, C);
}
