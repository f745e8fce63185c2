#!/bin/sh
# Builds random kernels, which has libclang check them, as `verify` does not. Each is built alone,
# since a helper that one kernel leaves unused is hidden by another that uses it. The targets take
# turns; with EVERY_TARGET=1 each takes every kernel. SEEDS=100-200 draws others.
. tests/tap.sh
. tests/targets.sh

: "${SEEDS:=1-6}"
targets="avx512 generic avx2 avx512,avx2,generic neon avx2,generic avx512,avx2 neon,generic"

build() { "$NNCC" build --emit source -o "$scratch" --name lone "$@"; }

for seed in $(seq "${SEEDS%-*}" "${SEEDS#*-}"); do
    for turn in 0 1 2 3 4 5 6 7; do
        kernel=graph_$((8 * seed + turn))
        # shellcheck disable=SC2086 # a list of words
        for target in $(in_turn $turn $targets); do
            ok "$kernel builds for $target" \
                build tests/property/random.lua -D seed="$seed" --kernel "$kernel" --target "$target"
        done
    done
done

for target in $targets; do
    ok "a lone classifier builds for $target" \
        build specs/matmul.lua -D rows=4 -D depth=784 -D columns=10 --target "$target"
done

done_testing
