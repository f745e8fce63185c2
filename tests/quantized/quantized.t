#!/bin/sh
# Products of bytes, and quantized networks.
. tests/tap.sh
. tests/targets.sh

products=tests/quantized/products.lua network=tests/quantized/network.lua
export CFLAGS='-Wall -Wextra -Wshadow -Werror'

# SEEDS="1 2 3" draws others, and gives each to every target.
seed=0
for target in $(compiled_targets) $(dot_product_targets); do
    for seed in ${SEEDS:-$((seed + 1))}; do
        ok "sums are exact on $target" "$NNCC" verify $products --target "$target" -D seed="$seed" --threads 3
    done
done
# shellcheck disable=SC2046 # a list of words
for target in $(in_turn 1 $(compiled_targets) $(dot_product_targets)); do
    ok "a network is right on $target" "$NNCC" verify $network --target "$target"
done
for algorithm in direct winograd2 winograd4; do
    ok "and by $algorithm alone" "$NNCC" verify $products -D seed=3 -D count=8 --algorithm $algorithm
done
offered() { "$NNCC" inspect $products --target avx2 --kernel "$1"; }
contains "the larger tile is offered up to its bound" "$(offered bound114)" winograd4
lacks "  and not past it" "$(offered bound115)" winograd4
ok "a network of i8 is right" "$NNCC" verify $network -D dtype=i8

if has_tools aarch64-linux-gnu-gcc clang qemu-aarch64; then
    emulated=$BUILD/emulated/nncc
    ok "sums are exact on neon" "$emulated" verify $products -D seed=3 -D count=10
    ok "and on neon_dot" env EMULATED_DOTS=1 "$emulated" verify $products --target neon_dot -D seed=12 -D count=10
    ok "and under clang" env EMULATED_DOTS=1 EMULATED_CC='clang --target=aarch64-linux-gnu' "$emulated" verify $network --target neon_dot
    ok "narrow weights are right on neon" "$emulated" verify tests/quantized/weights.lua -D types=nibbles --round-activations
    ok "a list runs without the dot product" "$emulated" verify $network --target neon_dot,neon
else
    skip "sums are exact on neon" "tools/setup.sh cross installs what that needs"
fi

steps() { "$NNCC" inspect $network "$@" | sed -n '/steps of a call/,$p'; }
for target in avx512_vnni neon_dot; do
    planned=$(steps --kernel network --target $target -D dtype=i8)
    is "each product sums bytes on $target" "$(echo "$planned" | grep -c ' as .*8 x i8 summed in i32')" \
        "$(echo "$planned" | grep -c ' product: ')"
    is "  and only bytes lie between the steps" \
        "$(echo "$planned" | sed -n 's/.* writes .* x \([a-z0-9]*\) in workspace.*/\1/p' | grep -vc '[ui]8')" 0
done
contains "the residual is in its convolution's epilogue" "$(steps --kernel network | grep 'product:')" "add"
lacks "resizing and reflecting move bytes" "$(steps --kernel upsampled)" "f32 in workspace"
lacks "scales that change along the sum leave a product in floats" "$(steps --kernel by_channel)" "summed in i32"

clamps() {
    "$NNCC" build $network --kernel clamped --target generic --emit source --no-validate -o "$scratch" "$@" &&
        grep -c ' t[0-9]* = f32x1_\(larger\|smaller\)(' "$scratch/network.c"
}
is "quantizing does the work of clamps at the ends of its range" "$(clamps)" 0
is "  but not of those inside it" "$(clamps -D zero_point=3 -D steps=200)" 2
ok "  which still hold" "$NNCC" verify $network --kernel clamped -D zero_point=3 -D steps=254

target_of() { "$NNCC" inspect "$@" | sed -n '1s/.*, for //p'; }
is "a quantized kernel takes VNNI" "$(target_of $network --target avx512_vnni)" avx512_vnni
is "and a float one does not ask for it" "$(target_of specs/matmul.lua --target avx512_vnni)" avx512
ok "a list of them all builds" "$NNCC" build $network -o "$scratch" --emit source \
    --target avx512_vnni,avx512,avx_vnni,avx2,generic

# A compiler that applies the sed script $CHANGE to its source.
cat >"$scratch/cc" <<END
#!/bin/sh
sed -i "\$CHANGE" ./*.c && exec $CC "\$@"
END
chmod +x "$scratch/cc"
broken() { CHANGE=$1 CC=$scratch/cc "$NNCC" verify "$network" --kernel network --target generic; }
rejects "verify notices a requantization that rounds down" "checks failed" broken 's/bounded + shift/bounded - 0.5f + shift/'

done_testing
