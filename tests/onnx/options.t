#!/bin/sh
# The options that change a model's inputs and outputs, and what messages say of sizes and nodes.
. tests/tap.sh

root=$PWD
cd "$scratch" || exit 1
export NNCC_CACHE="$scratch/cache" CFLAGS=-O0

write_model() { "$BUILD/tests/onnx/write" >"$1"; }

# arguments MODEL OPTION...: the kernel's, on one line.
arguments() {
    "$NNCC" inspect "$@" 2>&1 |
        sed -n 's/^    \(input\|inout\|output\)  *\(.*\), strides.*/\1 \2;/p; /error/p' | xargs -d '\n'
}

# tensors FILE <LUA: writes the outputs of a kernel's body.
tensors() {
    { echo 'nn.kernel("k", function()' && cat && echo 'end)'; } >make.lua
    "$NNCC" run make.lua --target reference --out "$1"
}

# values FILE NAME
values() {
    echo "print(table.concat(nn.load('$1').$2:values(), ' '))" >show.lua
    "$NNCC" inspect show.lua 2>&1 | head -n 1
}

write_model cut.onnx <<'END'
input text 8[1]
input bias f32[2]
const w f32[2] 10 20
value decoded f32[n=1,2]
com.example/Decode text > decoded,extra
Mul:scale decoded,w > scaled
Add scaled,bias > sum
NonZero sum > y
want y i64[]
END
is "a cut leaves out what is outside it, and inputs that are not needed" \
    "$(arguments cut.onnx --inputs decoded --outputs scaled -D n=3)" \
    "input decoded: f32[3, 2]; output scaled: f32[3, 2];"
is "it takes types, initializers and several tensors" \
    "$(arguments cut.onnx --inputs 'decoded=f32[rows, 1],w' --outputs sum,scaled -D rows=1)" \
    "input decoded: f32[1, 1]; input w: f32[2]; input bias: f32[2]; output sum: f32[1, 2]; \
output scaled: f32[1, 2];"
tensors in <<'END'
nn.output("decoded", nn.constant("f32", { 1, 2 }, { 1, 2 }))
nn.output("bias", nn.constant("f32", { 2 }, { 3, 4 }))
END
set -- cut.onnx --inputs decoded --outputs sum
"$NNCC" run "$@" --constant 'bias={3,4}' --in in --out out --target reference
is "an input can be fixed" "$(values out sum)" "13.0 44.0"
rejects "and then no file may differ" "--constant gives that input another value" \
    "$NNCC" inspect "$@" --constant bias=3 --in in
rejects "a value must suit its input" "--constant bias={1} does not suit that input, which is f32[2]" \
    "$NNCC" inspect "$@" --constant 'bias={1}'
rejects "and its type" "does not suit" "$NNCC" inspect "$@" --constant bias=yes
rejects "a misspelt input is refused" "did you mean 'bias'?" "$NNCC" inspect "$@" --constant bais=1
rejects "so is a node for a tensor" "the node of that name makes 'scaled'" \
    "$NNCC" inspect cut.onnx --outputs scale
rejects "and a tensor with no type" "add them, as in --inputs 'scaled=f32[" \
    "$NNCC" inspect cut.onnx --inputs scaled --outputs sum
exits "a bad type is a mistake of usage" 2 "$NNCC" inspect cut.onnx --inputs 'scaled=f32[-1]'
exits "as is a cut of a Lua spec" 2 "$NNCC" inspect make.lua --outputs y

write_model stream.onnx <<'END'
input x f32[1]
input past.a f32[1]
input past.b f32[1]
Add x,past.a > now.a
Identity past.a > now.b
Concat past.a,past.b > y axis=0
want now.a f32[]
want now.b f32[]
want y f32[]
END
set -- stream.onnx --carry 'now.*=past.*'
is "a family of pairs become inouts" "$(arguments "$@")" \
    "input x: f32[1]; inout past.a: f32[1]; inout past.b: f32[1]; output y: f32[2];"
tensors state <<'END'
for name, value in pairs { x = 1, ["past.a"] = 10, ["past.b"] = 0 } do
  nn.output(name, nn.constant("f32", { 1 }, { value }))
end
END
for _ in 1 2 3; do "$NNCC" run "$@" --in state --out state --target reference; done
is "which each call moves on" "$(values state y)" "12.0 11.0"
rejects "a pair must agree" "--carry y=x: update: the new value of 'x' must" \
    "$NNCC" inspect stream.onnx --carry y=x
rejects "and exist" "--carry names the input 'old.a', and there is none" \
    "$NNCC" inspect stream.onnx --carry 'now.*=old.*'
rejects "no input takes two outputs" "--carry names 'x' twice" \
    "$NNCC" inspect stream.onnx --carry now.a=x --carry now.b=x
exits "a * needs its partner" 2 "$NNCC" inspect stream.onnx --carry 'now.*=x'

ok "import takes the options" "$NNCC" import "$@" --rename step -o imported
agree "and its spec keeps them" "$(arguments imported/stream.lua --kernel step)" "$(arguments "$@")"
exits "a kernel's name must be free in C" 2 "$NNCC" import "$@" --rename exp
run "$NNCC" cache fill "$@" --rename step --constant x=2
contains "the JIT takes the options" "$stdout" "added step"
run "$NNCC" cache fill "$@" --rename step --constant x=3
contains "and tells their values apart" "$stdout" "added step"

cat >Makefile <<END
include $root/packaging/make/nncc.mk
\$(call nncc_library,made/stream,stream.onnx,--outputs y,now.a --inputs past.a,past.b)
END
ok "the Make fragment takes them" make NNCC="$NNCC" made/stream.h
contains "with their commas" "$(cat made/stream.h)" "float *now_a"

write_model sized.onnx <<'END'
input mask f32[p2o.Dim.0=1,past%20+%201=1]
input cache f32[p2o.Dim.0=1,past=1,=1]
input half f32[2*floor((past%20-%201)/2)=1,a.b=1,a_b=1]
want mask f32[]
END
run "$NNCC" inspect sized.onnx -D a_b=1 -D a_b_2=2
is "all unset sizes are listed" "$stderr" "sized.onnx: error: input: the sizes 'p2o.Dim.0', 'past', \
'cache_2' have no values; set them with -D p2o.Dim.0=SIZE -D past=SIZE -D cache_2=SIZE
  'p2o.Dim.0' is axis 0 of 'mask'
  'past + 1' is axis 1 of 'mask', and follows from the others
  'past' is axis 1 of 'cache'
  'cache_2' is axis 2 of 'cache'
  '2*floor((past - 1)/2)' is axis 0 of 'half', and follows from the others"
set -- sized.onnx -D a_b=1 -D a_b_2=2 -D cache_2=3 -D past=6
is "they go by the model's names, and are worked out" "$(arguments "$@" -D p2o.Dim.0=2)" \
    "input mask: f32[2, 7]; input cache: f32[2, 6, 3]; input half: f32[4, 1, 2]; \
output mask_2: f32[2, 7];"
contains "or by plain names, and can be set" "$(arguments "$@" -D p2o_Dim_0=2 -D past_1=9)" \
    "input mask: f32[2, 9]"
contains "under either" "$(arguments "$@" -D p2o_Dim_0=2 -D 'past + 1=8')" "input mask: f32[2, 8]"
echo 'nn.output("mask", nn.fill("f32", { 1, 5 }, 0))' | tensors mask
contains "or read from a tensor" "$(arguments "$@" --in mask)" "input mask: f32[1, 5]"

write_model index.onnx <<'END'
input x f32[2]
input at i64[3]
const far i64[1] 7
graph step i > item
  Gather:inner x,i > item
end
Scan at > y body=^step num_scan_inputs=1
Gather:fixed x,far > z
want y f32[]
END
tensors indices <<'END'
nn.output("x", nn.fill("f32", { 2 }, 0))
nn.output("at", nn.constant("i64", { 3 }, { 0, 2, 1 }))
END
rejects "a failure in a call names its node, even in a loop" \
    "index.onnx: error: the Gather node 'inner': gather: " "$NNCC" run index.onnx --in indices --out y
rejects "so does one in planning" "index.onnx: error: the Gather node 'fixed': gather: a constant" \
    "$NNCC" inspect index.onnx --outputs z

printf '\034\0\0\0TFL3\0\0\0\0' >model.tflite
for command in import build; do
    rejects "$command knows a TensorFlow Lite file" \
        "it is a TensorFlow Lite model (\`python -m tf2onnx" "$NNCC" $command model.tflite
done

done_testing
