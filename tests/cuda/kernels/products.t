#!/bin/sh
# Products in TF32, of bytes, and of narrow weights.
. tests/command/common.sh
. "$project/tests/cuda.sh"

spec=$project/tests/cuda/kernels/products.lua

# every_tile TARGET OPTION...: copies of each kernel take its schedules in turn.
every_tile() {
    "$BUILD/tests/cuda/rotating_nncc" verify "$spec" -D copies=7 --no-validate --target "$@"
}
# steps KIND OPTION...: how each step is computed.
steps() {
    kind=$1
    shift
    "$NNCC" inspect "$spec" --target sm_90 -D kinds="$kind" "$@" | sed -n '/steps of a call/,$s/^ *as *//p'
}

ok "TF32 is right" every_tile "$gpu_target" --tf32 -D kinds="convolution transposed"
contains "  and uses tensor cores" "$(steps positive --tf32 --algorithm "32 x 32 x 16 tiles on tensor cores")" "in tf32"
lacks "  but not unasked" "$("$NNCC" inspect "$spec" --target sm_90)" "tensor cores"
lacks "  nor on sm_75" "$("$NNCC" inspect "$spec" --target sm_75 --tf32)" "tensor cores"
refuses 2 "--tf32 is for CUDA targets" verify "$spec" --target generic --tf32
set -- verify "$spec" --target "$gpu_target" --tf32 --algorithm "32 x 32 x 16 tiles on tensor cores"
if [ "$gpu_target" != sm_75 ]; then
    run "$NNCC" "$@" -D kinds="transposed positive" --json
    mixed=$(field checks.0.error) positive=$(field checks.1.error)
    is "verify allows TF32 the tolerance of f16" "$(field checks.0.tolerance)" 0.003
    ok "  which it needs" awk "BEGIN { exit !($mixed > 1e-4) }"
    ok "  and its factors are rounded, not cut" awk "BEGIN { exit !($positive < 1e-4) }"
fi

ok "sums of bytes are exact" every_tile "$gpu_target" -D kinds="u8 i8"
contains "  with either factor unsigned" "$(steps swapped --algorithm "32 x 32 x 64 tiles on tensor cores")" "i8 x u8"
for target in "$gpu_target" sm_75; do
    ok "  on $target too" "$NNCC" verify "$spec" --target "$target" -D kinds="u8 i8 swapped requantized" \
        --algorithm "32 x 32 x 64 tiles on tensor cores"
done
is "a quantized layer is one step" "$(steps requantized | wc -l)" 1
contains "  on tensor cores" "$(steps requantized)" "tensor cores"
ok "every kind of product of bytes is exact" "$NNCC" verify "$project/tests/quantized/products.lua" \
    --target "$gpu_target"

ok "narrow weights are right" every_tile "$gpu_target" -D kinds="halves nibbles"
ok "  and by f16" "$NNCC" verify "$spec" --target "$gpu_target" -D kinds="bytes nibbles" -D dtype=f16
for kind in halves bytes nibbles; do
    run "$NNCC" inspect "$spec" --target sm_90 -D kinds=$kind --algorithm "32 x 32 x 16 tiles" --json
    contains "$kind are widened in the product's step" "$(field kernels.0.steps.0.schedules.0.summary)" widening
done

filters="filters planar grouped depthwise stripes blocked upsampling rounded unpooling"
ok "narrow filters are right" every_tile "$gpu_target" -D kinds="$filters" -D copies=3 --weight-type int4
ok "  and by f16" "$NNCC" verify "$spec" --target "$gpu_target" -D kinds="$filters" -D dtype=f16 \
    --weight-type int8
for kind in $filters; do
    contains "$kind: the product's own step widens them" \
        "$(steps "$kind" -D dtype=f16 --weight-type int4)" widening
done

ok "tied tables and few rows are right" "$NNCC" verify "$project/tests/quantized/weights.lua" \
    --target "$gpu_target" -D rows=77 -D depth=200 -D types="f16 blocks nibbles"

done_testing
