#!/bin/sh
# Poolings that are folded into the product before them.
. tests/tap.sh
. tests/targets.sh
. tests/programs.sh
. tests/schedules/printed.sh

spec=tests/schedules/pooled.lua
folded() {
    "$NNCC" inspect $spec "$@" |
        awk '/^kernel/ { name = $2 } /^ +[0-9]+ product: .*_pool/ { print name }'
}

for target in $(compiled_targets); do
    own=$spec
    # Portable C has no Winograd.
    if [ "$target" = generic ]; then
        sed 's/algorithm = "[a-z0-9]*"/algorithm = "direct"/' $spec >"$scratch/direct.lua"
        own=$scratch/direct.lua
    fi
    ok "all are right on $target, with no warning" env CFLAGS='-Wall -Wextra -Wshadow -Werror' \
        "$NNCC" verify "$own" --target "$target" --threads 5
done

ok "in Winograd's tiles too" is_printed winograd4 $spec --target avx2 --kernel folded_odd_sizes
is "those are folded that should be" "$(folded --target avx2)" \
    "$(grep -o 'folded_[a-z_]*' $spec)"
lacks "but none under --check-finite" \
    "$("$NNCC" inspect $spec --target avx2 --check-finite | grep -E '^ +[0-9]+ product: ')" _pool
contains "the unpooled image takes no workspace" \
    "$("$NNCC" inspect $spec --target avx2 --kernel folded_large)" "workspace: 0 bytes"
for kernel in folded_long folded_tall; do
    prepare "$NNCC" build $spec --target avx2 --kernel $kernel --emit source -o "$scratch"
    units=$(sed -n '/call_steps\[\]/,/^}/s/.*\.units = \([0-9]*\).*/\1/p' "$scratch/pooled.c")
    ok "threads can share $kernel" test "$units" -ge 8
done

done_testing
