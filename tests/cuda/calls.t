#!/bin/sh
# Builds and runs calls.c, which prints the results.
. tests/command/common.sh
. "$project/tests/cuda.sh"
. "$project/tests/programs.sh"

spec=$project/tests/cuda/kernels.lua
prepare tensors weights rows f32 4 "5, 6, 7, 8"
prepare "$NNCC" build "$spec" --target "$gpu_target"
prepare with_driver compile_program calls -D_POSIX_C_SOURCE=200809L -I"$project/tests" \
    -I"$project/include" "$project/tests/cuda/calls.c" libkernels.a "$BUILD/lib/libnncc.a" \
    -ljansson -fopenmp
./calls "$spec" "$NNCC" weights
