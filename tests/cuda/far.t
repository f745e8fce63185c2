#!/bin/sh
# Runs each kind of kernel with 64-bit indices. It builds and runs far.c, which prints the results.
. tests/command/common.sh
. "$project/tests/cuda.sh"
. "$project/tests/programs.sh"

prepare "$NNCC" build "$project/tests/cuda/far.lua" --target "$gpu_target"
for kind in general transpose tiles sliding; do
    prepare perl -0ne "exit !/nncc_${kind}_\\d+\\((?:(?!\\n\\}).)*const int64_t i\\d/s" far.cu
done
prepare with_driver compile_program far -I"$project/tests" "$project/tests/cuda/far.c" libfar.a
./far
