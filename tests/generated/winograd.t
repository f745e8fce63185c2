#!/bin/sh
# Winograd's algorithm: that it is right, when it is chosen, and when it is refused.
. tests/tap.sh
. tests/targets.sh
. tests/schedules/printed.sh

for target in $(tuned_targets 1); do
    ok "every tile size is right on $target" \
        "$NNCC" verify tests/generated/winograd.lua --target "$target" --threads 3
    ok "and so are other windows, and plain filters" "$NNCC" verify --target "$target" --threads 3 \
        tests/generated/winograd_windows.lua --algorithm 'plain filters'
    ok "which are printed" is_printed 'plain filters' tests/generated/winograd_windows.lua \
        --target "$target" --algorithm 'plain filters'
    ok "outliers reach no output whose window does not hold them" "$NNCC" verify --threads 3 \
        tests/generated/winograd_guard.lua --target "$target" --algorithm winograd
done

inspect() { "$NNCC" inspect specs/convolution.lua --target avx2 -D size=28x28 "$@"; }
chosen() { inspect "$@" | awk '$1 == "chosen" { print $2 }'; }
contains "it is chosen for a wide 3x3 layer" "$(chosen -D channels=64)" winograd
is "but not if the spec asks for direct" "$(chosen -D channels=64 -D algorithm=direct)" direct,
is "nor in f64" "$(chosen -D channels=64 -D dtype=f64)" direct,
is "nor for one channel" "$(chosen -D channels=1)" direct,
contains "it is chosen along one axis too" "$(chosen -D channels=64 -D size=300)" winograd

deep() { "$NNCC" inspect specs/convolution.lua --target avx512 -D channels=384 -D filters=384 "$@"; }
contains "a small image leaves deep filters plain" "$(deep -D size=6x7 | grep chosen)" "plain filters"
contains "even where a row of points takes several passes" "$(deep -D size=14x13 | grep chosen)" \
    "winograd5, plain filters"
lacks "and a larger one cannot" "$(deep -D size=30x30)" "plain filters"

rejects "asking for it with a stride is refused" 'conv: algorithm "winograd" does not apply' \
    inspect -D stride=2 -D algorithm=winograd
rejects "and so is a tile too large to be accurate" 'algorithm "winograd6" does not apply' \
    inspect -D channels=256 -D algorithm=winograd6

done_testing
