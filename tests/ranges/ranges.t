#!/bin/sh
# Sizes with ranges: their interface, their arithmetic in a spec, the commands, and what is refused.
# tests/property/ranged.t checks the operators.
. tests/tap.sh
. tests/targets.sh
. tests/programs.sh

root=$PWD
build() { "$NNCC" build tests/ranges/calls.lua -D rows=1..40 -D past=0..6 -o "$scratch" "$@"; }
for target in native "$(compiled_targets | grep -v _on_ | tac | paste -sd , -)"; do
    prepare build --target "$target"
    prepare compile_program calls -Wpedantic -Iinclude tests/ranges/calls.c "$scratch/libcalls.a" \
        "$BUILD/lib/libnncc.a" -ljansson -ldl -pthread
    ok "the calls keep their promises on $target" "$scratch/calls" "$NNCC" "$scratch/cache"
done
contains "the header gives the real shapes" "$(cat "$scratch/calls.h")" \
    "output y: f32[2, rows + past], strides [rows + past, 1], up to 368 bytes"
prepare build --target generic --emit source
prepare compile_program calls -U__ELF__ -Iinclude tests/ranges/calls.c "$scratch/calls.c" \
    "$BUILD/lib/libnncc.a" -ljansson -ldl -pthread
ok "and so they do where symbols cannot be renamed" "$scratch/calls"

cd "$scratch" || exit 1
sed '/^#ifndef NNCC_ABI_2/,$d' "$root/include/nncc/abi.h" >old.h
for order in 'old.h calls.h' 'calls.h old.h'; do
    # shellcheck disable=SC2086 # a list of words
    { printf '#include "%s"\n' $order && echo 'const nncc_range *range;'; } >both.c
    ok "headers meet as $order" "$CC" -std=c11 -Wpedantic -Werror -c both.c
done

# spec STATEMENTS: a kernel with the size n and the input x.
spec() {
    printf 'local n = nn.param("n", 4)\nnn.kernel("k", function()\n%s\n%s\nend)\n' \
        'local x = nn.input("x", "f32", { n, 6 })' "$1" >k.lua
}
inspect() { "$NNCC" inspect k.lua -D n=2..100 "$@"; }
printed() { spec "print($1) nn.output('y', x)" && inspect 2>&1 | head -n 1 | tr '\t' ' '; }
is "a size has exact arithmetic" "$(printed '(2 * n + 3) // 2 - n, n * n - n * (n - 1), (n + 1) // 2 // 3')" \
    "1 n (n + 1) // 6"
is "and answers what its range settles" "$(printed 'n > 1, n <= 100, n + 1 < n, math.min(n, 200), x:dim(0) == n')" \
    "true true false n true"

# refused DESCRIPTION MESSAGE STATEMENTS
refused() { spec "$3" && rejects "$1" "$2" inspect; }
refused "a comparison that it does not settle is refused" "k.lua:4: error: <: the range does not settle" \
    'if n < 7 then x = -x end nn.output("y", x)'
contains "  with a pointer to the JIT" "$stderr" "let the JIT compile"
refused "so is a Lua loop over it" "k.lua:4: error:" 'for _ = 1, n do x = -x end nn.output("y", x)'
contains "  by its type" "$stderr" "ranged size"
refused "a weight of that size" "k.lua:4: error: weight:" 'nn.output("y", x + nn.weight("w", "f32", { n, 1 }))'
refused "a transform along it" "n is known only at run time" 'nn.output("y", x:dft { axis = 0 })'
refused "a tensor that fits only its bound" "k.lua:4: error: add:" 'nn.output("y", x + nn.input("z", "f32", { 100, 6 }))'
refused "a window that fits only some sizes" "k.lua:4: error: max_pool:" \
    'nn.output("y", x:transpose { 1, 0 }:reshape { 1, 6, n }:max_pool { window = 5 })'
refused "and a tensor of its name" "the tensor 'n' has the name of a size" 'nn.output("n", x)'
spec 'nn.output("y", x:sum { axes = 0 } * n)'
rejects "a range must rise" "is not a range of sizes" "$NNCC" inspect k.lua -D n=9..3
agree "a range of one value is that size" "$("$NNCC" inspect k.lua -D n=5..5)" "$("$NNCC" inspect k.lua -D n=5)"

contains "inspect shows the range" "$(inspect)" "scalar n: i64[], a size in [2, 100]"
is "verify tries the lowest size, odd ones and the highest" \
    "$("$NNCC" verify k.lua -D n=2..100 | sed -n 's/^ok.* n=\([0-9]*\):.*/\1/p' | xargs)" "2 15 61 100"
contains "or the one that is asked for" "$("$NNCC" verify k.lua -D n=2..100 --at n=8)" "1..1
ok 1 - k at n=8"
rejects "which must be in range" "'n' is 101, outside its range" "$NNCC" verify k.lua -D n=2..100 --at n=101
exits "and must have a range" 2 "$NNCC" verify k.lua --at n=4
contains "bench takes one too" "$("$NNCC" bench k.lua -D n=2..100 --at n=8)" "k at n=8"

echo 'nn.kernel("g", function() nn.output("x", nn.iota("f32", nn.param("n", 3) * 6):reshape { -1, 6 }) end)' >given.lua
prepare "$NNCC" run given.lua -D n=1..9 --at n=3 --out x.safetensors
rejects "run needs each size" "set it with --at" "$NNCC" run given.lua -D n=1..9 --out none.safetensors
echo 'print(table.concat(nn.load("y.safetensors").y:values(), " "))' >show.lua
for target in native reference; do
    prepare "$NNCC" run k.lua -D n=2..100 --in x.safetensors --out y.safetensors --target $target
    is "or reads it from the tensors, on $target" "$("$NNCC" inspect show.lua 2>&1 | head -n 1)" \
        "54.0 63.0 72.0 81.0 90.0 99.0"
done
rejects "and refuses those that do not fit" "which no 'n' from 4 to 9 gives" \
    "$NNCC" run k.lua -D n=4..9 --in x.safetensors --out y.safetensors

spec 'nn.output("y", x:linear(nn.weight("w", "f32", { 64, 6 })):relu())'
ok "tune takes a range" "$NNCC" tune k.lua -D n=2..100 --at n=30 --tuning k.tuning --budget 2
contains "  and a build finds its entries" "$(inspect --tuning k.tuning --json)" tuned_for
ok "a product may have one row or none" "$NNCC" verify k.lua -D n=0..1

cd "$root" || exit 1
ok "a training step takes a range for its batch" "$NNCC" verify \
    examples/train_fashion_mnist/fashion_mnist.lua -I specs -D batch=1..5 --threads 2
ok "and so does Winograd's algorithm" "$NNCC" verify specs/convolution.lua -D batch=1..4 -D size=9x11 \
    -D channels=20 --algorithm winograd --check-finite

"$BUILD/tests/onnx/write" >"$scratch/flat.onnx" <<'END'
input x f32[batch=2,length=3,4]
const zero i64[] 0
const one i64[] 1
const rest i64[1] -1
const axes i64[1] 0
Shape x > shape
Gather shape,one > length
Range zero,length,one > positions
Cast positions > real to=1
Gather shape,zero > batch
Unsqueeze batch,axes > first
Concat first,rest > flat axis=0
ReduceSum x,rest > sums keepdims=0
Add sums,real > shifted
Reshape x,flat > y
want y f32[]
want shifted f32[]
END
ok "an ONNX model's arithmetic on shapes follows" \
    "$NNCC" verify "$scratch/flat.onnx" -D batch=1..3 -D length=1..21

done_testing
