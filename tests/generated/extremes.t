#!/bin/sh
# Scales and weights at the ends of their range.
. tests/tap.sh
. tests/targets.sh

for target in $(compiled_targets); do
    ok "they are right on $target" "$NNCC" verify tests/generated/extremes.lua --target "$target"
done

done_testing
