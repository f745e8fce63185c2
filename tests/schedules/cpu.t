#!/bin/sh
# The CPU's less common schedules: that they are right, and chosen where they should be.
. tests/tap.sh
. tests/targets.sh
. tests/schedules/printed.sh

# strictly SCHEDULE FILE OPTION...: the schedule is printed, compiles with no warning, and is right.
strictly() {
    schedule=$1 file=tests/schedules/$2
    shift 2
    is_printed "$schedule" "$file" --target "$target" "$@" &&
        CFLAGS='-Wall -Wextra -Wshadow -Werror' "$NNCC" verify "$file" --target "$target" "$@"
}

spec=tests/schedules/cpu.lua
for target in $(tuned_targets 0); do
    ok "all are right on $target" "$NNCC" verify $spec --target "$target" --threads 3
    ok "so are masked rows, with no warning" strictly reduction rows.lua --algorithm reduction
    ok "and filter gradients" strictly winograd filter_gradients.lua --threads 3
    [ "$target" = neon ] ||
        ok "and joined groups" \
            strictly 'joined groups' groups.lua --algorithm 'joined groups' --threads 3
    ok "and results that are transposed" strictly direct transposed.lua --algorithm direct --threads 3
    for form in strips columns blocks; do
        ok "and depthwise $form" strictly "$form" depthwise.lua --algorithm "$form" --threads 3
    done
done

chosen() { "$NNCC" inspect $spec --target "${2:-avx2}" --kernel "$1" | grep '^ *chosen'; }
steps() {
    "$NNCC" inspect "tests/schedules/$1" --target avx2 --kernel "$2" |
        sed -n '/steps of a call/,$p' | grep -cE '^    [0-9]+ '
}
contains "a depthwise layer whose lines share sets takes whole lines" "$(chosen crowded_lines)" \
    "panel 16"
contains "one that is too large for the caches goes in columns" "$(chosen columns)" "columns"
contains "  on avx512 too" "$(chosen distant avx512)" "columns"
contains "crowded lines get gaps, where that is free" "$(chosen crowded_inside)" "copied"
contains "or are copied in blocks, under a large window" "$(chosen crowded_window)" "blocks"
contains "rows that share a set take wide columns" "$(chosen colliding_rows)" \
    "columns, axis 1, panel 16"
contains "groups that are narrower than a vector" "$(chosen narrow_groups)" "joined groups"
contains "an NCHW image that many filters read" "$(chosen reused_planes)" "copied"
contains "or that has very many planes" "$(chosen many_planes)" "copied"
is "a large NCHW result needs no step of its own" "$(steps transposed.lua large)" 1
contains "a 1x1 layer with few filters" "$(chosen few_filters)" "reduction"
is "a depthwise layer in NCHW, and a pooling, are a step each" "$(steps rows.lua rows1)" 2
is "and that pooling reads its image once" \
    "$("$NNCC" inspect tests/schedules/rows.lua --kernel rows1 |
        sed -n '/reduce: max_pool/,$p' | grep -c reads)" 1

printed_code $spec --target avx2 --kernel separate_rows >/dev/null
agree "inspect shows the tiles that are printed" \
    "$("$NNCC" inspect $spec --target avx2 --kernel separate_rows | sed -n 's/^ *as  *//p')" \
    "$(sed -n 's/^ \* Loops: tiles/tiles/p' "$scratch/printed/code.c")"

contains "a wide filter gradient" "$(chosen gradient_auto)" "winograd"
lacks "unless its convolution asks for direct" "$(chosen gradient_direct)" "winograd"

ok "a deep pile of pads is folded" "$NNCC" inspect tests/schedules/pads.lua --target avx2

packed_ids() {
    (cd "$scratch" && "$NNCC" build "$OLDPWD/tests/schedules/batches.lua" --target avx2 \
        --emit source --no-validate --name ids -D batch="$1" && grep '\.packed_id' ids.c)
}
alone=$(packed_ids 1)
is "each layer has its own packed_id" "$(echo "$alone" | sort -u | grep -c 0x)" 8
agree "and the same for a larger batch" "$(packed_ids 33)" "$alone"

done_testing
