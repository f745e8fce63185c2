#!/bin/sh
# The CPU's less common schedules: that they are right, and chosen where they should be.
. tests/tap.sh
. tests/targets.sh

spec=tests/schedules/cpu.lua
for target in $(compiled_targets); do
    [ "$target" = generic ] ||
        ok "all are right on $target" "$NNCC" verify $spec --target "$target" --threads 3
done

chosen() { "$NNCC" inspect $spec --target avx2 --kernel "$1" | grep '^ *chosen'; }
contains "a depthwise layer with crowded lines" "$(chosen narrow_strips)" "narrow strips"
contains "and one with long rows" "$(chosen strips)" "strips"
contains "a large window over crowded lines" "$(chosen crowded)" "copied"
contains "a 1x1 layer with few filters" "$(chosen few_filters)" "reduction"

contains "a wide filter gradient" "$(chosen gradient_auto)" "winograd"
is "unless its convolution asks for direct" "$(chosen gradient_direct | grep -c winograd)" 0

done_testing
