#!/bin/sh
# The optimizers of specs/training.lua against PyTorch's. optimizers.c has the checks.
. tests/tap.sh
. tests/programs.sh

prepare "$NNCC" build tests/training/optimizers.lua -I specs -o "$scratch"
prepare compile_program optimizers tests/training/optimizers.c "$scratch/liboptimizers.a"
"$scratch/optimizers"
