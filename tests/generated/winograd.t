#!/bin/sh
# Winograd's algorithm: that it is right, when it is chosen, and when it is refused.
. tests/tap.sh
. tests/targets.sh

for target in $(compiled_targets); do
    [ "$target" = generic ] ||
        ok "every tile size is right on $target" \
            "$NNCC" verify tests/generated/winograd.lua --target "$target" --threads 3
done

inspect() { "$NNCC" inspect specs/convolution.lua --target avx2 -D size=28x28 "$@"; }
chosen() { inspect "$@" | awk '$1 == "chosen" { print $2 }'; }
contains "it is chosen for a wide 3x3 layer" "$(chosen -D channels=64)" winograd
is "but not if the spec asks for direct" "$(chosen -D channels=64 -D algorithm=direct)" direct,
is "nor in f64" "$(chosen -D channels=64 -D dtype=f64)" direct,
is "nor for one channel" "$(chosen -D channels=1)" direct,

exits "asking for it with a stride is refused" 1 inspect -D stride=2 -D algorithm=winograd
contains "by name" "$stderr" 'conv: algorithm "winograd" does not apply'
exits "and so is a tile too large to be accurate" 1 inspect -D channels=256 -D algorithm=winograd6

done_testing
