#!/bin/sh
# A register tile must keep its sums in registers. This reads the compiler's assembly, and looks in
# each innermost loop that has multiply-adds for a vector that goes to or from the stack.
. tests/tap.sh
. tests/targets.sh
. tests/programs.sh

cat >"$scratch/tiles.lua" <<'END'
local nhwc = { layout = "nhwc" }
for number, layer in ipairs {
  { 64, 64, 28, 3, 1 }, { 3, 64, 56, 7, 1 }, { 24, 144, 14, 1, 1 }, { 8, 16, 32, 3, 1 },
  { 96, 96, 14, 3, 96 }, { 40, 27, 9, 5, 1 }, { 128, 128, 28, 3, 32 },
  { 256, 256, 30, 3, 256 }, { 256, 256, 40, 5, 256 }, { 512, 512, 32, 7, 512 },
  { 96, 96, 40, 5, 96 }, { 96, 96, 16, 7, 96 }, { 215, 215, 12, 3, 215 }, { 300, 300, 40, 5, 300 },
  { 157, 192, 14, 1, 1 }, { 600, 64, 14, 1, 1 }, { 37, 48, 12, 3, 1 }, { 16, 49, 20, 3, 1 },
  { 64, 64, 48, 3, 64, 2 }, { 63, 63, 65, 3, 63, 2 }, { 105, 105, 40, 7, 105, 2 },
  { 512, 512, 20, 3, 512 }, { 256, 256, 40, 3, 256, 2 },
} do
  local channels, filters, size, window, groups, stride = table.unpack(layer)
  nn.kernel("layer" .. number, function()
    local x = nn.input("x", "f32", { 1, channels, size, size }, nhwc)
    local w = nn.weight("w", "f32", { filters, channels // groups, window, window })
    local options = { bias = nn.weight("b", "f32", { filters }), pad = "same", groups = groups }
    options.stride = stride
    options.algorithm = "direct" -- Winograd has these same tiles, unless its filters are plain
    nn.output("y", x:conv(w, options):relu(), nhwc)
  end)
end
nn.kernel("gray", function()
  local x = nn.input("x", "f32", { 3, 1, 75, 63 }, nhwc)
  local options = { bias = nn.weight("b", "f32", { 32 }), pad = 1, stride = 2 }
  nn.output("y", x:conv(nn.weight("w", "f32", { 32, 1, 3, 3 }), options):relu(), nhwc)
end)
nn.kernel("transposed", function()
  local x = nn.input("x", "f32", { 1, 24, 30, 30 })
  nn.output("y", x:conv(nn.weight("w", "f32", { 64, 24, 3, 3 }), { pad = 1, stride = 2 }):relu())
end)
nn.kernel("pooled", function()
  local x = nn.input("x", "f32", { 1, 32, 80, 80 }, nhwc)
  nn.output("y", x:conv(nn.weight("w", "f32", { 64, 32, 1, 1 })):avg_pool { window = 2 }, nhwc)
end)
nn.kernel("columns", function()
  local x = nn.input("x", "f32", { 1, 130, 91, 90 }, nhwc)
  nn.output("y", x:conv(nn.weight("w", "f32", { 130, 1, 3, 3 }), { pad = 1, groups = 130 }), nhwc)
end)
nn.kernel("filter_gradient", function()
  local x, dy = nn.input("x", "f32", { 4, 64, 20, 20 }, nhwc), nn.input("dy", "f32", { 4, 48, 20, 20 }, nhwc)
  nn.output("dw", nn.conv_backward_filter(x, dy, { pad = 1, shape = { 48, 64, 3, 3 } }))
end)
for _, size in ipairs { 7, 10, 14 } do
  nn.kernel("plain" .. size, function()
    local x = nn.input("x", "f32", { 1, 512, size, size }, nhwc)
    nn.output("y", x:conv(nn.weight("w", "f32", { 512, 512, 3, 3 }), { pad = 1 }), nhwc)
  end)
end
for _, dtype in ipairs { "f32", "f64" } do
  nn.kernel("product_" .. dtype, function()
    nn.output("y", nn.input("a", dtype, { 100, 96 }):matmul(nn.input("b", dtype, { 96, 200 })))
  end)
end
END

# Prints the number of such loops, and of the spills in them. Winograd's transforms use the stack.
count_spills() {
    awk '/^nncc_[a-z0-9_.]+:/ { transforms = /winograd/ && !/products/ }
         transforms { next }
         /^\.?L[A-Z0-9_]+:/ { label = substr($1, 1, length($1) - 1); sums = spills = 0 }
         /vfmadd231|fmla/ { sums++ }
         /%[yz]mm/ && /\(%rsp\)/ || /vmova.*%[yz]mm/ && /-[0-9]+\(%rbp\)/ { spills++ }
         $1 ~ /^(ld|st)/ && $2 ~ /^([qd][0-9]|\{)/ && /\[sp/ { spills++ }
         $1 ~ /^(j|b|cb)/ && $0 ~ label "([^0-9_]|$)" && sums { loops++; total += spills }
         END { print loops + 0, total + 0 }' "$1"
}

for target in $(in_turn 0 avx512 avx2 neon); do
    triple=x86_64-linux-gnu
    [ "$target" != neon ] || triple=aarch64-linux-gnu
    prepare "$NNCC" build "$scratch/tiles.lua" --target "$target" --emit source -o "$scratch"
    for compiler in $triple-gcc "clang --target=$triple"; do
        # Clang takes the C library's headers from that gcc.
        if ! has_tools $triple-gcc "${compiler%% *}"; then
            skip "$target under $compiler" "not installed"
            continue
        fi
        # shellcheck disable=SC2086 # a list of words
        prepare $compiler -std=c11 -O2 -fPIC -fomit-frame-pointer -S "$scratch/tiles.c" -o "$scratch/tiles.s"
        counts=$(count_spills "$scratch/tiles.s")
        ok "the loops of $target tiles are found under $compiler" test "${counts% *}" -ge 8
        is "and none spills" "${counts#* }" 0
        [ "$target" != avx512 ] ||
            ok "a tile one vector wide broadcasts within its multiply-adds" \
                test "$(grep -c 'vfmadd231ps.*{1to16}' "$scratch/tiles.s")" -ge 100
    done
done

done_testing
