#!/bin/sh
# A step that specs/training.lua splits in two against the whole one. split.c has the checks.
. tests/tap.sh
. tests/programs.sh

prepare env CFLAGS=-O0 "$NNCC" build tests/training/split.lua -I specs --no-validate -o "$scratch"
prepare compile_program split tests/training/split.c "$scratch/libsplit.a"
"$scratch/split"
