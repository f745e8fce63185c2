#!/bin/sh
# Reductions with few results, and scatters, are split over many blocks.
. tests/command/common.sh
. "$project/tests/cuda.sh"

set -- "$project/tests/cuda/kernels/filling.lua" -D length=1..20000
ok "split steps are right" "$NNCC" verify "$@" --target "$gpu_target"

for kernel in uneven channels softmax ranged; do
    run "$NNCC" inspect "$@" --kernel $kernel --target sm_90
    most=$(echo "$stdout" | sed -n 's/.* pass.*[; ] \([0-9]*\) blocks of.*/\1/p; s/.* pass.*up to \([0-9]*\) blocks of.*/\1/p' |
        sort -n | tail -n 1)
    ok "$kernel has a block for each multiprocessor" test "$most" -ge 132
done

kernel rows 'nn.output("y", nn.layer_norm(nn.input("x", "f32", { 4, 4096 })))'
run "$NNCC" inspect rows.lua --target sm_90 --json
is "short rows stay in one launch" "$(field 'kernels.0.steps.#')" 1

done_testing
