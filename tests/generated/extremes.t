#!/bin/sh
# Scales and weights at the ends of their range.
. tests/tap.sh
. tests/targets.sh

for target in $(compiled_targets); do
    ok "they are right on $target" "$NNCC" verify tests/generated/extremes.lua --target "$target"
    ok "and a long sum keeps its small terms" env CFLAGS='-Wall -Wextra -Wshadow -Werror' \
        "$NNCC" verify tests/generated/long_sums.lua --target "$target" --algorithm direct
done

done_testing
