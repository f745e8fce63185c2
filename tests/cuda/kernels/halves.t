#!/bin/sh
# A product's result is stored in its half type only where nothing could magnify the rounding.
. tests/command/common.sh
. "$project/tests/cuda.sh"

spec=$project/tests/cuda/kernels/halves.lua

# stored KERNEL OPTION...: the types in which the first step writes its result.
stored() {
    run "$NNCC" inspect "$spec" --target sm_90 --json --kernel "$@"
    field 'kernels.0.steps.0.writes.*.dtype'
}
for kernel in residual pooled; do is "$kernel stores one half" "$(stored $kernel)" '["f16"]'; done
is "  of the spec's type" "$(stored residual -D dtype=bf16)" '["bf16"]'
for kernel in normalized pooled_softmax residual_mean magnified widened; do
    contains "$kernel keeps f32" "$(stored $kernel)" f32
done
run "$NNCC" inspect "$spec" --target avx2 --kernel residual
lacks "a CPU stores no halves" "$stdout" "f16 in workspace"

for kernel in residual pooled; do
    ok "$kernel is right" "$NNCC" verify "$spec" --target "$gpu_target" --kernel $kernel
done

done_testing
