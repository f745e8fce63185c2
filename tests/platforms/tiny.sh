#!/bin/sh
# The figures of bench/cortex_m/tiny.sh, which says what TINY and KEYWORDS are, and examples/firmware.
. tests/tap.sh
. tests/targets.sh

[ -d "${TINY:-}" ] || skip_all "TINY names no folder"
needs_tools arm-none-eabi-gcc qemu-system-arm

ok "the models' results are right on a Cortex-M4" \
    bench/cortex_m/tiny.sh "$NNCC" "$TINY" "${KEYWORDS:?must name a folder too}"
table=$stdout
echo "$table" | sed 's/^/# /'

# holds DESCRIPTION ROW CONDITION: a condition in awk, on the columns of that row.
holds() {
    is "$2: $1" "$(echo "$table" | awk -v row="$2" '$1 == row {
        instructions = $2; flash = $3; ram = $4; peer_instructions = $5; peer_flash = $6; arena = $7
        print '"($3)"' }')" 1
}

for model in keywords images wake_words anomaly; do
    holds "it is not behind CMSIS-NN" $model "instructions <= peer_instructions"
    holds "it takes at most 5% more flash" $model "flash <= 1.05 * peer_flash"
    holds "and no more RAM than TFLite Micro" $model "ram <= arena"
done
mean=$(echo "$table" | awk 'NR > 1 && $5 { sum += log($5 / $2); count++ }
    END { printf "%d", 100 * exp(sum / count) }')
ok "CMSIS-NN takes $mean% of the instructions, as a geometric mean" test "$mean" -ge 130
holds "it fits in 64 kB with its input" wake_words/limited "ram <= 64000"
for target in generic cortex_m; do
    holds "it takes under 9 million instructions" f32/$target "instructions < 9e6"
done
holds "it needs no more flags" f32/generic \
    "instructions <= 1.05 * $(echo "$table" | awk '$1 == "f32/generic-O3" { print $2 }')"

# The first three recordings follow the header of their file, whose length is in its first bytes.
recordings=$TINY/keywords.in.safetensors
tail -c +$((9 + $(od -An -tu4 -N4 "$recordings"))) "$recordings" | head -c $((3 * 490)) >"$scratch/speech"
firmware() {
    make --silent --old-file="$NNCC" NNCC="$NNCC" BUILD="$scratch" firmware MODEL="$TINY/keywords.onnx" "$@"
}
is "the example hears three words" "$(firmware FEATURES="$scratch/speech" | cut -d ' ' -f 1 | xargs)" \
    "stop left right"
contains "  and runs with no recording" "$(firmware)" "(silence)"

done_testing
