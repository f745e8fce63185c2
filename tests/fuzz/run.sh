#!/bin/sh
# Usage: tests/fuzz/run.sh 'LIBFUZZER_OPTION...' FUZZER...
# Runs fuzzers that `make fuzz` has built. Each keeps its corpus, its log and any input that it
# fails on in $BUILD/fuzz/work/NAME, and goes on from that corpus the next time.
set -eu
root=$PWD
: "${BUILD:=$root/build}"

# Each seed_NAME writes into the folder $1.

seed_safetensors() {
    "$BUILD/bin/nncc" run tests/fuzz/tensors.lua --target reference --out "$1/every_type"
    printf '\050\0\0\0\0\0\0\0{"__metadata__":{"format":"pt"}}        ' >"$1/metadata"
    printf '\067\0\0\0\0\0\0\0{"x":{"dtype":"U8","shape":[2,1],"data_offsets":[0,2]}}ab' >"$1/one"
}

seed_tuning() { cp tests/files/released/*.tuning "$1"; }

seed_onnx() {
    awk -v RS= -v folder="$1" '{ file = folder "/" NR ".txt"; print >file; close(file) }' \
        tests/onnx/operators.txt tests/onnx/refusals.txt
    for notation in "$1"/*.txt; do
        "$BUILD/tests/onnx/write" <"$notation" >"${notation%.txt}.onnx"
        rm "$notation"
    done
}

# Any bytes make a spec, so any will do for a start.
seed_bindings() { cat specs/*.lua | gzip -9 | split -b 96 - "$1/"; }

options=$1
shift
failed=0
for name in "$@"; do
    work=$BUILD/fuzz/work/$name
    mkdir -p "$work/corpus"
    "seed_$name" "$work/corpus"
    dictionary=$root/tests/fuzz/$name.dict
    [ -f "$dictionary" ] || dictionary=
    # shellcheck disable=SC2086 # a list of words
    if (cd "$work" && "$BUILD/fuzz/tests/fuzz/$name" corpus -max_len=4096 -timeout=30 \
        -close_fd_mask=1 ${dictionary:+-dict="$dictionary"} $options 2>log); then
        echo "$name: $(tail -n 1 "$work/log")"
    else
        grep -v '^#[0-9]' "$work/log" | tail -n 60 >&2
        echo "$name: failed; the input is in $work" >&2
        failed=1
    fi
done
exit $failed
