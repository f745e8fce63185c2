#!/bin/sh
# examples/jit_images
. tests/tap.sh

export NNCC_CACHE="$scratch/cache" CFLAGS=-O0 PATH="${NNCC%/*}:$PATH"
jit_images() { "$BUILD/examples/jit_images/jit_images" examples/jit_images/features.lua "$@"; }

ok "it runs" jit_images 4x6 9x5
is "each thread gets 3 + 7.5 from each image" "$(echo "$stdout" | grep -c ' 10.500$')" 8
run "$NNCC" cache show
contains "from a kernel for each size" "$stdout" ": 2 entries"
exits "a size that the spec refuses" 1 jit_images -4x6
contains "is reported with its line" "$stderr" "features.lua:3: error: "

done_testing
