#!/bin/sh
# A register tile must keep its sums in registers. This reads the compiler's assembly, and looks in
# each innermost loop that has multiply-adds for a vector that goes to or from the stack.
. tests/tap.sh
. tests/programs.sh

[ "$(uname -m)" = x86_64 ] || skip_all "the tiles are x86-64 assembly"

cat >"$scratch/tiles.lua" <<'END'
local nhwc = { layout = "nhwc" }
for number, layer in ipairs {
  { 64, 64, 28, 3, 1 }, { 3, 64, 56, 7, 1 }, { 24, 144, 14, 1, 1 }, { 8, 16, 32, 3, 1 },
  { 96, 96, 14, 3, 96 }, { 40, 27, 9, 5, 1 },
} do
  local channels, filters, size, window, groups = table.unpack(layer)
  nn.kernel("layer" .. number, function()
    local x = nn.input("x", "f32", { 1, channels, size, size }, nhwc)
    local w = nn.weight("w", "f32", { filters, channels // groups, window, window })
    local options = { bias = nn.weight("b", "f32", { filters }), pad = "same", groups = groups }
    options.algorithm = "direct" -- Winograd has these same tiles, and transforms that use the stack
    nn.output("y", x:conv(w, options):relu(), nhwc)
  end)
end
END

# Prints the number of such loops, and of the spills in them.
count_spills() {
    awk '/^\.?L[A-Z0-9_]+:/ { label = substr($1, 1, length($1) - 1); sums = spills = 0 }
         /vfmadd231/ { sums++ }
         /%[yz]mm/ && /\(%rsp\)/ || /vmova.*%[yz]mm/ && /-[0-9]+\(%rbp\)/ { spills++ }
         $1 ~ /^j/ && $2 == label && sums { loops++; total += spills }
         END { print loops + 0, total + 0 }' "$1"
}

for target in avx2 avx512; do
    prepare "$NNCC" build "$scratch/tiles.lua" --target $target --emit source -o "$scratch"
    for compiler in gcc clang; do
        if ! command -v $compiler >/dev/null; then
            skip "$target under $compiler" "not installed"
            continue
        fi
        prepare $compiler -std=c11 -O2 -fPIC -S "$scratch/tiles.c" -o "$scratch/tiles.s"
        counts=$(count_spills "$scratch/tiles.s")
        ok "the loops of $target tiles are found under $compiler" test "${counts% *}" -ge 6
        is "and none spills" "${counts#* }" 0
    done
done

done_testing
