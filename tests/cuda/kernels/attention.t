#!/bin/sh
# Fused attention, and caches that are updated in place or grow.
. tests/command/common.sh
. "$project/tests/cuda.sh"

spec=$project/tests/cuda/kernels/attention.lua
forms=$project/tests/attention/forms.lua caches=$project/tests/attention/caches.lua

ok "every form is right" "$NNCC" verify "$forms" --target "$gpu_target" -D queries=36 -D keys=70
ok "and so are caches" "$NNCC" verify "$caches" --target "$gpu_target" -D tokens=1..30 -D past=0..50
ok "  a token at a time too" "$NNCC" verify "$caches" --target "$gpu_target" -D tokens=1 -D past=0..50
ok "f16 is right" "$NNCC" verify "$spec" --target "$gpu_target"
ok "TF32 is right" "$NNCC" verify "$spec" --target "$gpu_target" --kernel causal -D dtype=f32 --tf32
for dtype in f16 bf16; do
    ok "$dtype is right on sm_75" "$NNCC" verify "$spec" --target sm_75 --kernel causal -D dtype=$dtype
done

# plan SPEC KERNEL OPTION...: a line for each step's kind, and one for how it is computed.
plan() {
    plan_spec=$1
    shift
    "$NNCC" inspect "$plan_spec" --target sm_80 --kernel "$@" |
        sed -n '/steps of a call/,$ { s/^    [0-9]* \([a-z]*\): .*/\1/p; s/^ *\(as\|chosen\) *//p; }'
}
for kernel in plain causal masked token padded capped; do
    is "$kernel is one step" "$(plan "$forms" $kernel | grep -x '[a-z]*')" attention
done
contains "half types use tensor cores" "$(plan "$spec" causal)" "keys on tensor cores"
lacks "  and f32 does not" "$(plan "$spec" causal -D dtype=f32)" "tensor cores"
contains "one query has its own kernel" "$(plan "$spec" token_pieces)" "one query at a time"
for kernel in token_pieces block_pieces spoiled_pieces; do
    contains "$kernel splits its keys" "$(plan "$spec" $kernel)" "attention, split"
done
lacks "heads too deep for a block are not fused" "$(plan "$spec" deep | grep -x '[a-z]*')" attention

done_testing
