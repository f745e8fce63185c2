#!/bin/sh
# Every candidate of some products gives the evaluator's results: `tune` runs and checks them all.
. tests/tuning/common.sh

spec=$project/tests/tuning/products.lua
ok "tune" "$NNCC" tune "$spec" --tuning found --json
is "has run every candidate, and each was right" "$(distinct 'steps.*.candidates.*.verdict')" timed
is "in each kernel" "$(distinct 'steps.*.kernel')" "convolutions gradients matmuls"
for operation in conv conv_data conv_filter matmul; do
    contains "of $operation" "$(cat found)" "| $operation f32 "
done
contains "as reductions too" "$(field 'steps.*.candidates.*.name')" "direct, reduction"
[ "$(distinct 'steps.*.target')" = generic ] ||
    is "and by each algorithm" "$(distinct 'steps.*.candidates.*.algorithm')" \
        "direct winograd2 winograd3 winograd4 winograd5 winograd6"

ok "the winners are right together" "$NNCC" verify "$spec" --tuning found --no-validate
is "and leave no step without an entry" "$status$stderr" 0
ok "and are printed" is_printed "$(sed -n 's/.*| \(.*\) | ns=.*/\1/p' found | head -n 1)" \
    "$spec" --tuning found

done_testing
