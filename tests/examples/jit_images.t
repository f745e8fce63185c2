#!/bin/sh
# examples/jit_images
. tests/tap.sh

export NNCC_CACHE="$scratch/cache" CFLAGS=-O0 PATH="${NNCC%/*}:$PATH"
jit_images() { "$BUILD/examples/jit_images/jit_images" examples/jit_images/features.lua "$@"; }

ok "it runs" jit_images 4x6 9x5
is "each thread gets 3 + 7.5 from each image" "$(echo "$stdout" | grep -c ' 10.500$')" 8
run "$NNCC" cache show
contains "from a kernel for each size" "$stdout" ": 2 entries"
rejects "a size that the spec refuses is reported with its line" "features.lua:3: error: " \
    jit_images -4x6

done_testing
