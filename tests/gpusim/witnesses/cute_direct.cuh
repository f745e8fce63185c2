// A product of 32 x 64 by 64 x 32, whose fragments come straight from global memory.
#pragma once
#include <cute/tensor.hpp>
using namespace cute;
using RowK = Layout<Shape<_32, _64>, Stride<_64, _1>>;
using RowC = Layout<Shape<_32, _32>, Stride<_32, _1>>;
using Warps = Layout<Shape<_2, _2, _1>>;

template <class Op, class TA, class TB, class TC>
__device__ void direct(const TA *A, const TB *B, TC *C) {
    auto mma = make_tiled_mma(Op{}, Warps{});
    auto t = mma.get_slice(threadIdx.x);
    auto gA = make_tensor(make_gmem_ptr(A), RowK{});
    auto gB = make_tensor(make_gmem_ptr(B), RowK{});
    auto gC = make_tensor(make_gmem_ptr(C), RowC{});
    auto rA = t.partition_fragment_A(gA);
    auto rB = t.partition_fragment_B(gB);
    auto rC = t.partition_fragment_C(gC);
    copy(DefaultCopy{}, t.partition_A(gA), rA);
    copy(DefaultCopy{}, t.partition_B(gB), rB);
    clear(rC);
    gemm(mma, rA, rB, rC);
    copy(rC, t.partition_C(gC));
}
