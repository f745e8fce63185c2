#!/bin/sh
# Kernels whose indexing is NVIDIA's give the right results, and no longer do once they are broken.
. tests/gpusim/checks/common.sh

: "${CUTLASS:=$PWD/build/cutlass}"
witnesses=tests/gpusim/witnesses
build_check witness

# witness MODULE KERNEL INSTRUCTION: the kernel is right, and does use the instruction.
witness() {
    if sed -n "/\.entry $2(/,/\.entry /p" "$scratch/$1.ptx" | grep -Eq "$3"; then
        ok "$2 witnesses $3" "$scratch/witness" "$scratch/$1.ptx" "$2"
    else
        fail "$2 witnesses $3" "its PTX has no such instruction"
    fi
}

# broken MODULE KERNEL SED_SCRIPT
broken() {
    sed -E "$3" "$scratch/$1.ptx" >"$scratch/broken.ptx"
    "$scratch/witness" "$scratch/broken.ptx" "$2"
}

compile_kernels $witnesses/cub_reduce.cu reduce.ptx -arch=sm_80 -ptx
witness reduce cub_block_sum shfl.sync.down
witness reduce cub_block_raking bar.sync
witness reduce cub_warp8_sum shfl.sync.down
witness reduce cub_warp_isum redux.sync.add
witness reduce cub_block_scan shfl.sync.up
refuses "CUB without its barrier is caught" "an uninitialised value" \
    broken reduce cub_block_sum '/bar\.sync/d'

compile_kernels $witnesses/cub_exchange.cu exchange.ptx -arch=sm_80 -ptx
witness exchange cub_transpose shfl.sync.bfly
witness exchange groups_sum shfl.sync.bfly
witness exchange cub_broadcast shfl.sync.idx
witness exchange cub_segments vote.sync.ballot
witness exchange groups_votes vote.sync.all
witness exchange groups_votes vote.sync.any
witness exchange cub_range redux.sync.min
witness exchange cub_range redux.sync.max
witness exchange pair_f16 cvt.rn.f16x2
witness exchange pair_bf16 cvt.rn.bf16x2
witness exchange pipeline_short_copy 'cp.async.*, 16, 12'
exits "the wrong shuffle gives a wrong result" 1 \
    broken exchange cub_transpose 's/sync\.bfly/sync.down/'

if [ ! -f "$CUTLASS/include/cute/tensor.hpp" ]; then
    reason="no CUTLASS headers in $CUTLASS/include; set CUTLASS"
    if [ "${CI:-}" = true ]; then fail "CuTe" "$reason"; else skip "CuTe" "$reason"; fi
    done_testing
fi

compile_kernels $witnesses/cute_variants.cu cute.ptx -arch=sm_80 -ptx --expt-relaxed-constexpr \
    -I"$CUTLASS/include"
witness cute cute_f16_direct 'mma.*m16n8k16.*f32.f16'
witness cute cute_bf16_direct 'mma.*m16n8k16.*bf16'
witness cute cute_tf32_direct 'mma.*m16n8k8.*tf32'
witness cute cute_k8_direct 'mma.*m16n8k8.*f32.f16'
for types in s8_s8 u8_s8 s8_u8; do
    witness cute cute_$types "mma.*m16n8k32.*${types%_*}.${types#*_}"
    witness cute cute_short_$types "mma.*m8n8k16.*${types%_*}.${types#*_}"
done
witness cute cute_x1 'ldmatrix.*x1.m8n8'
witness cute cute_f16 'ldmatrix.*x2.m8n8'
witness cute cute_f16 'ldmatrix.*x4.m8n8'
witness cute cute_x1_trans 'ldmatrix.*x1.trans'
witness cute cute_f16_trans 'ldmatrix.*x2.trans'
witness cute cute_x4_trans 'ldmatrix.*x4.trans'
witness cute cute_zero_fill 'cp.async.*, 16, %r'

refuses "CuTe without its barrier is caught" "shared-memory race" \
    broken cute cute_f16 '/bar\.sync/d'
refuses "CuTe without its cp.async wait is caught" "cp.async before its wait" \
    broken cute cute_f16 '/cp\.async\.wait/d'
refuses "CuTe without its cp.async commit is caught" "cp.async before its wait" \
    broken cute cute_f16 '/cp\.async\.commit/d; s/wait_all/wait_group 0/'
exits "two swapped registers of an mma's A give a wrong result" 1 \
    broken cute cute_f16_direct '/mma\./s/(\}, *\{%r[0-9]+, *)(%r[0-9]+), *(%r[0-9]+),/\1\3, \2,/'
exits "two swapped registers of an mma's B give a wrong result" 1 \
    broken cute cute_f16_direct '/mma\./s/\{(%r[0-9]+), *(%r[0-9]+)\}/{\2, \1}/'
exits "bytes of the wrong sign give a wrong result" 1 \
    broken cute cute_u8_s8 '/mma\./s/u8\.s8/s8.s8/'
exits "an ldmatrix without its .trans gives a wrong result" 1 \
    broken cute cute_f16_trans '/ldmatrix/s/\.trans//'

done_testing
