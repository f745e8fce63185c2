#!/bin/sh
# Compares random kernels with the evaluator, on the targets that this CPU runs, in turn.
# SEEDS=100-200 draws others, and TARGETS="avx2" picks the targets.
. tests/tap.sh
. tests/targets.sh

last_default_seed=9
: "${SEEDS:=1-$last_default_seed}" "${TARGETS:=$(compiled_targets)}"

ok "the default seeds draw every operator and type" \
    "$NNCC" inspect tests/property/coverage.lua -I tests/modules -D last=$last_default_seed

for seed in $(seq "${SEEDS%-*}" "${SEEDS#*-}"); do
    # shellcheck disable=SC2086 # a list of words
    for target in $(in_turn "$seed" $TARGETS); do
        ok "seed $seed on $target" "$NNCC" verify tests/property/random.lua -D seed="$seed" \
            --target "$target" --threads $((2 + seed % 4))
    done
done

done_testing
