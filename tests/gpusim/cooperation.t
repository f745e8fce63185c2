#!/bin/sh
# Threads that diverge, meet and share memory in unusual but sound ways.
. tests/gpusim/checks/common.sh

build_check launch
compile_kernels $checks/cooperation.cu cooperation.ptx -arch=sm_80 -ptx

sed -n 's/^KERNEL(\(.*\)).*/\1/p' $checks/cooperation.cu >"$scratch/kernels"
while read -r kernel; do
    run "$scratch/launch" "$scratch/cooperation.ptx" "$kernel" 1
    is "$kernel" "$stderr$(echo "$stdout" | sort -u)" 1
done <"$scratch/kernels"

compile_kernels $checks/cooperation.cu plain.fatbin -fatbin --no-compress \
    -gencode arch=compute_80,code=sm_80 -gencode arch=compute_80,code=compute_80 \
    -gencode arch=compute_90,code=compute_90
ok "a fatbin's PTX is taken, for the device's generation" \
    "$scratch/launch" "$scratch/plain.fatbin" atomics 1
refuses "a fatbin may have none for an older device" CUDA_ERROR_NO_BINARY_FOR_GPU \
    env GPUSIM_ARCH=sm_75 "$scratch/launch" "$scratch/plain.fatbin" atomics 1
compile_kernels $checks/cooperation.cu compressed.fatbin -fatbin -arch=compute_80
refuses "a compressed fatbin is refused, with the cure" --no-compress \
    "$scratch/launch" "$scratch/compressed.fatbin" atomics 1
compile_kernels $checks/cooperation.cu only.cubin -cubin -arch=sm_80
refuses "a cubin is no binary for this GPU" CUDA_ERROR_NO_BINARY_FOR_GPU \
    "$scratch/launch" "$scratch/only.cubin" atomics 1
refuses "GPUSIM_ARCH=none is a machine with no GPU" CUDA_ERROR_NO_DEVICE \
    env GPUSIM_ARCH=none "$scratch/launch" "$scratch/plain.fatbin" atomics 1
refuses "an unknown GPUSIM_ARCH is refused" "choose sm_75" \
    env GPUSIM_ARCH=sm_81 "$scratch/launch" "$scratch/plain.fatbin" atomics 1

done_testing
