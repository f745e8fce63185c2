#!/bin/sh
# Checks every activation's error on each target that this CPU runs, over a sample of f32 values.
# Arguments, as `[--only NAME] STEP`, go to sweep.c and choose another sample.
set -eu

nncc=${NNCC:-build/bin/nncc}
cc=${CC:-cc}
[ $# -gt 0 ] || set -- 4099

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'exit 1' HUP INT TERM

bail_out() {
    echo "Bail out! $1"
    exit 1
}

features=$($cc -march=native -dM -E -x c /dev/null 2>/dev/null) || features=
targets=generic
case $features in *__AVX2__*) targets="$targets avx2" ;; esac
case $features in *__AVX512VL__*) targets="$targets avx512" ;; esac

for target in $targets; do
    "$nncc" build tests/accuracy/activations.lua --emit shared --target "$target" \
        -o "$scratch/$target" >&2 || bail_out "the activations do not build for $target"
    set -- "$@" "$scratch/$target/libactivations.so"
done

$cc -std=c11 -O2 -Iinclude tests/accuracy/sweep.c -o "$scratch/sweep" -lm -ldl ||
    bail_out "sweep.c does not compile"
"$scratch/sweep" "$@"
