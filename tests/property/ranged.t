#!/bin/sh
# Compares random kernels whose sizes have ranges with the evaluator at several fixed sizes.
# SEEDS=100-200 draws others, and TARGETS="avx2" picks the targets.
. tests/tap.sh
. tests/targets.sh

: "${SEEDS:=0-3}" "${TARGETS:=$(compiled_targets)}"
export CFLAGS='-O1 -Wall -Wextra -Wshadow -Werror'

for seed in $(seq "${SEEDS%-*}" "${SEEDS#*-}"); do
    # shellcheck disable=SC2086 # a list of words
    for target in $(in_turn "$seed" $TARGETS); do
        ok "seed $seed on $target" "$NNCC" verify tests/property/ranged.lua -D seed="$seed" \
            -D n=1..$((70 + seed % 3 * 29)) -D m=1..5 -D k=0..9 --target "$target" \
            --threads $((2 + seed % 4))
    done
done

done_testing
