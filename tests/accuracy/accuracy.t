#!/bin/sh
# Checks every activation's error on each target that this CPU runs, over a sample of f32 values.
# Arguments, as `[--only NAME] STEP`, go to sweep.c and choose another sample.
# EMULATOR runs what a cross compiler in CC makes, for the targets in TARGETS.
. tests/tap.sh
. tests/targets.sh
. tests/programs.sh

[ $# -gt 0 ] || set -- 4099
for target in ${TARGETS:-$(compiled_targets)}; do
    prepare "$NNCC" build tests/accuracy/activations.lua --emit shared --target "$target" \
        -o "$scratch/$target"
    set -- "$@" "$scratch/$target/libactivations.so"
done

# shellcheck disable=SC2086 # a list of words
prepare $CC -std=c11 -O2 -Iinclude tests/accuracy/sweep.c -o "$scratch/sweep" -lm -ldl
${EMULATOR:-} "$scratch/sweep" "$@"
