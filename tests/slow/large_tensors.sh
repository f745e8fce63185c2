#!/bin/sh
# Kernels on tensors of more than 2^31 elements. large_tensors.c has the checks.
. tests/tap.sh
. tests/programs.sh

prepare "$NNCC" build tests/slow/large_tensors.lua -o "$scratch"
prepare compile_program large_tensors -fopenmp tests/slow/large_tensors.c \
    "$scratch/liblarge_tensors.a"
"$scratch/large_tensors"
