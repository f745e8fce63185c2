#!/bin/sh
# `nncc import`, and .onnx files given to the other commands and the JIT.
. tests/tap.sh

root=$PWD
cd "$scratch" || exit 1
export NNCC_CACHE="$scratch/cache" CFLAGS=-O0

# write_model FILE <NOTATION
write_model() { "$BUILD/tests/onnx/write" >"$1"; }

# values FILE NAME
values() {
    echo "print(table.concat(nn.load('$1').$2:values(), ' '))" >show.lua
    "$NNCC" inspect show.lua 2>&1 | head -n 1
}

write_model small.onnx <<'END'
input x f32[batch=1,2,4,4]
const conv.weight f32[3,2,3,3]
const open i64[1] -1
Conv:/conv/Conv x,conv.weight > /conv_output_0 pads=1,1,1,1
Relu:/Relu /conv_output_0 > relu
Shape relu > batch end=1
Concat batch,open > shape axis=0
Reshape:/Reshape relu,shape > y
want y f32[]
END
ok "a model is imported" "$NNCC" import small.onnx -o out
is "as the spec in the manual" "$(sed -n '/^nn.kernel/,$p' out/small.lua)" \
    "$(sed -n '/^nn.kernel/,/^end)/p' "$root/docs/onnx.md")"
ok "which builds" "$NNCC" build out/small.lua -D batch=3 --emit source -o from_lua
ok "as the model does" "$NNCC" build small.onnx -D batch=3 --emit source -o direct
contains "whose comments cite no line, since it has none" "$(cat direct/small.c)" "(small.onnx)"
agree "to the same code" "$(grep -v 'small\.\(lua\|onnx\)' direct/small.c)" \
    "$(grep -v 'small\.\(lua\|onnx\)' from_lua/small.c)"
ok "verify takes a model" "$NNCC" verify small.onnx -D batch=2
ok "so does inspect, and --set finds its layers" "$NNCC" inspect small.onnx -D batch=2 \
    --set /Relu.activation=tanh
contains "by their names" "$stdout" tanh
rejects "a size must be set" "small.onnx: error: input: the size 'batch' has no" \
    "$NNCC" inspect small.onnx

ok "weights can be arguments" "$NNCC" build small.onnx -D batch=1 --weight-arguments --emit source
contains "of pack" "$(sed -n '/ small_pack(/,/;/p' small.h)" "const float *conv_weight"
ok "in an imported spec too" "$NNCC" import small.onnx --weight-arguments -o out
ok "which takes the file" "$NNCC" verify out/small.lua -D batch=1 --in out/small.safetensors

write_model bytes.onnx <<'END'
input x u8[1,2,4,4]
const w i8[2,2,1,1] 7 -9 40 2
const bias i32[2] 100 -300
const scale f32[] 0.02
const zero u8[] 77
const w_zero i8[] 0
QLinearConv x,scale,zero,w,scale,w_zero,scale,zero,bias > c
MaxPool c > y kernel_shape=2,2
want y u8[1,2,3,3]
END
planned=$("$NNCC" inspect bytes.onnx --weight-arguments)
is "so can all that a quantized operator reads" "$(echo "$planned" | grep -c '^    weight ')" 5
ok "  with the right result" "$NNCC" verify bytes.onnx --weight-arguments
lacks "bytes are pooled as they are" "$("$NNCC" inspect bytes.onnx | grep 'in workspace')" " x f"

echo checkpoint >small.safetensors
rejects "weights that no import wrote are not replaced" "small.safetensors: error: an output would" \
    "$NNCC" import small.onnx
is "but kept" "$(cat small.safetensors)" checkpoint

for pair in exp:exp_model 3d:model_3d 'my "net" v1.5:my_net_v1_5' nncc_x:model_nncc_x; do
    cp small.onnx "${pair%:*}.onnx"
    "$NNCC" import "${pair%:*}.onnx" -o names
    ok "${pair%:*} is a kernel named ${pair#*:}" "$NNCC" build "names/${pair%:*}.lua" \
        --kernel "${pair#*:}" -D batch=1 --emit source -o names
done

write_model odd.onnx <<'END'
input in%20put%0A f32[%22%0A=2]
Relu:*/%0A#error%FF%5C%00%22??/ in%20put%0A > out*/
want out*/ f32[]
END
ok "any bytes in names stay text" "$NNCC" build odd.onnx -D in_put_0=2
ok "in JSON too" "$NNCC" inspect odd.onnx -D in_put_0=2 --json

# Elements in the typed fields, as ONNX's own helpers write them. The higher opset holds.
protoc-c --proto_path="$root/compiler/onnx" --encode=onnx.Model schema.proto >typed.onnx <<'END'
ir_version: 8 opset_import { domain: "ai.onnx" version: 13 } opset_import { version: 1 }
graph {
  initializer { name: "a" data_type: 1 dims: 2 float_data: [1.5, -2] }
  initializer { name: "b" data_type: 10 dims: 2 int32_data: [15360, 49152] }
  initializer { name: "c" data_type: 3 dims: 2 int32_data: [-3, 4] }
  initializer { name: "d" data_type: 7 dims: 1 int64_data: -5000000000 }
  initializer { name: "e" data_type: 11 double_data: 0.1 }
  node { op_type: "Concat" input: ["a", "a"] output: "f" attribute { name: "axis" type: 2 } }
  output { name: "f" } output { name: "b" } output { name: "c" } output { name: "d" }
  output { name: "e" }
}
END
ok "a model with typed fields runs" "$NNCC" run typed.onnx --out typed
is "with their values" "$(for name in f b c d e; do values typed $name; done | xargs)" \
    "1.5 -2.0 1.5 -2.0 1.0 -2.0 -3 4 -5000000000 0.1"

mkdir -p model/data
write_model model/far.onnx <<'END'
external w u8[3] data/weights 2
want w u8[]
END
printf '..ABC' >model/data/weights
ok "external data is found from the model" "$NNCC" run model/far.onnx --out far --target reference
is "at its offset" "$(values far w)" "65 66 67"
"$NNCC" build model/far.onnx --emit source --depfile far.d
contains "the depfile has the model" "$(cat far.d)" model/far.onnx
contains "and its data" "$(cat far.d)" model/data/weights
ok "the JIT's cache takes a model" "$NNCC" cache fill model/far.onnx
before=$(find cache -name '*.so' -exec cksum {} +)
printf '..ABD' >model/data/weights
"$NNCC" cache fill model/far.onnx >/dev/null
ok "and compiles again when its data changes" \
    test "$(find cache -name '*.so' -exec cksum {} +)" != "$before"

# refuses FILE MESSAGE
refuses() { rejects "refused: $2" "$1: error: $2" "$NNCC" import "$1" -o refused; }

printf '..A' >model/data/weights
refuses model/far.onnx "the data file 'data/weights' is truncated: it has 3 bytes, but the tensor"
printf '..ABC' >elsewhere
ln -sf "$scratch/elsewhere" model/data/weights
refuses model/far.onnx "the tensor 'w' has its data in 'data/weights', which is outside"
rm model/data/weights && mkfifo model/data/weights
refuses model/far.onnx "the tensor 'w' has its data in 'data/weights', which is not a regular file"

# Hugging Face's cache.
mkdir -p hub/blobs hub/snapshots/main/data
cp model/far.onnx hub/blobs/1a && cp elsewhere hub/blobs/2b && cp elsewhere hub/other
ln -s ../../blobs/1a hub/snapshots/main/far.onnx
ln -s ../../../blobs/2b hub/snapshots/main/data/weights
ok "a model and its data may be links into one folder" \
    "$NNCC" run hub/snapshots/main/far.onnx --out linked --target reference
is "and have their values" "$(values linked w)" "65 66 67"
ln -sf ../other hub/blobs/2b
refuses hub/snapshots/main/far.onnx "the tensor 'w' has its data in 'data/weights', which is outside"

head -c 100 small.onnx >cut.onnx
refuses cut.onnx "the model is truncated: it has 100 bytes, but needs at least"
echo 'version https://git-lfs.github.com/spec/v1' >pointer.onnx
refuses pointer.onnx "this is not an ONNX model: it is a Git LFS pointer"
printf 'PK\3\4....' >model.pt
refuses model.pt "this is not an ONNX model: it is a zip archive, such as a PyTorch checkpoint"
refuses out/small.safetensors "this is not an ONNX model: it is a safetensors file"
refuses out/small.lua "this is not an ONNX model"
ok "a refusal writes nothing" test ! -e refused

done_testing
