#!/bin/sh
# The language's corner rules, against values that were worked out from its manual.
. tests/tap.sh
. tests/targets.sh
. tests/cases.sh

targets="reference $(compiled_targets)"

for spec in numbers division edges conventions algorithms attention; do
    # shellcheck disable=SC2086 # a list of words
    check_cases tests/language/$spec.lua $targets
done

# Each row is an operator, an index along an axis of size 3, and the exit status.
spec=tests/language/indices.lua
while read -r operator index expected; do
    "$NNCC" run $spec -D index="$index" --kernel given --target reference --out "$scratch/given"
    for target in reference native; do
        set -- run_case_kernel $spec "$operator" $target
        if [ "$expected" = 0 ]; then
            ok "$target: $operator at $index" "$@"
        else
            rejects "$target: $operator at $index" "error: $operator: " "$@"
        fi
    done
done <<ROWS
gather -3 0
gather 3 1
gather -4 1
gather 4294967296 1
scatter 2 0
scatter -9223372036854775807 1
gather_nd -3 0
gather_nd 3 1
scatter_elements 3 1
cross_entropy 2 0
cross_entropy -1 1
cross_entropy 4294967296 1
ROWS

# plan_of EXPRESSION: the plan of a kernel with that result.
plan_of() {
    echo "nn.kernel('k', function() local x = nn.input('x', 'f32', { 8, 50021 })
        nn.output('y', $1) end)" >"$scratch/cost.lua"
    "$NNCC" inspect "$scratch/cost.lua" --target generic
}
rows="(nn.iota('i64', 3) * 2 + 1):reshape { 3, 1 }"
is "a slice by coordinates reads no index" \
    "$(plan_of "x:scatter_nd($rows, -x:gather_nd($rows))" | grep -c 'indexed')" 0
is "but other coordinates do" \
    "$(plan_of "x:gather_nd($rows % 4)" | grep -c 'indexed')" 1

done_testing
