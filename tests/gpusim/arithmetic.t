#!/bin/sh
# Scalar instructions give what the host gives, as each of the toolkit's compilers spells them.
. tests/gpusim/checks/common.sh

# shellcheck disable=SC2086 # a list of words
prepare with_driver ${CXX:-c++} -std=c++17 -ffp-contract=off -fwrapv -Wall -Werror \
    $checks/arithmetic.cpp -o "$scratch/arithmetic"

for arch in sm_75 sm_120; do
    compile_kernels $checks/arithmetic.cu $arch.ptx -arch=$arch -ptx
    ok "from nvcc for $arch" env GPUSIM_ARCH=$arch "$scratch/arithmetic" "$scratch/$arch.ptx"
done

build_check nvrtc -L"$toolkit/lib64" -Wl,-rpath,"$toolkit/lib64" -lnvrtc
compile_at_run_time() {
    "$scratch/nvrtc" -arch=compute_80 -lineinfo --device-int128 -I"$checks" -I"$toolkit/include" \
        <"$checks/arithmetic.cu" >"$scratch/nvrtc.ptx"
}
ok "NVRTC works with the simulator as its driver" compile_at_run_time
ok "from NVRTC for sm_80, with line numbers" "$scratch/arithmetic" "$scratch/nvrtc.ptx"

sed 's/cvt\.rzi\./cvt.rmi./' "$scratch/nvrtc.ptx" >"$scratch/wrong.ptx"
exits "a wrong rounding would be noticed" 1 "$scratch/arithmetic" "$scratch/wrong.ptx"

done_testing
