#!/bin/sh
# examples/cuda_block
. tests/tap.sh
. tests/cuda.sh
. tests/programs.sh

prepare make_example cuda_block
program=$scratch/examples/cuda_block/cuda_block
ok "it runs" "$program"
contains "and agrees with plain loops" "$stdout" "cuda_block is correct on "

done_testing
