#!/bin/sh
# --input-format, and what the planner makes of a normalized image of bytes.
. tests/command/common.sh
. "$project/tests/targets.sh"
frames=$project/tests/onnx/frames.lua
export CFLAGS=-O0

write_model() { "$BUILD/tests/onnx/write" >"$1"; }

# gives MODEL FORMAT DTYPE SHAPE VALUES: the values of y for that x.
gives() {
    rm -f given got
    tensors given x "$3" "$4" "$5"
    "$NNCC" run "$1" --input-format "x=$2" --target reference --in given --out got
    echo "print(table.concat(nn.load('got').y:values(), ' '))" >show.lua
    "$NNCC" inspect show.lua 2>&1 | head -n 1
}

write_model planes.onnx <<'END'
input x f32[batch=1,3,1,width=2]
Identity x > y
want y f32[]
END
write_model pixels.onnx <<'END'
input x i8[1,5,1,1]
const scale f32[] 0.125
const zero i8[] -28
Transpose x > planes perm=0,3,1,2
DequantizeLinear planes,scale,zero > y
want y f32[]
END
is "a frame becomes planes" "$(gives planes.onnx u8,nhwc u8 '1, 1, 2, 3' '1, 2, 3, 4, 5, 255')" \
    "1.0 4.0 2.0 5.0 3.0 255.0"
is "with its channels in order, and normalized" \
    "$(gives planes.onnx 'u8, NHWC, bgra, scale=1/2, mean=[1,2,3], std={1,2,4}' \
        u8 '1, 1, 2, 4' '14, 8, 4, 99, 6, 0, 200, 99')" "1.0 99.0 1.0 -1.0 1.0 0.0"
is "bytes change their signedness" "$(gives pixels.onnx u8 u8 '1, 5, 1, 1' '0, 100, 108, 128, 255')" \
    "-12.5 0.0 1.0 3.5 19.375"
is "or are quantized as the model says" \
    "$(gives pixels.onnx u8,nchw,mean=100,std=2 u8 '1, 1, 5, 1' '0, 100, 101, 110, 255')" \
    "-12.5 0.0 0.5 5.0 19.375"

while read -r status model format message; do
    refuses "$status" "$message" inspect "$model.onnx" --input-format "$format"
done <<'END'
1 planes z=u8 --input-format names 'z', which is not an input
2 planes u8 --input-format takes NAME=PART,...
1 planes x=u8,hwc --input-format of 'x': 'hwc' is not a part of a format
1 planes x=u8,i8 'i8' replaces an earlier part
1 planes x=std=[1,0,1] std takes a number other than 0
1 planes x=scale=1/ scale takes a number, or a list
1 planes x=mean=[1,2] mean is for 2 channels, and the model takes 3
1 planes x=nhwc,axis=4 it has 4 axes
1 pixels x=rgb rgb is for 3 channels, and the model takes 1
END
write_model small.onnx <<'END'
input x u8[1,3,2,2]
Cast x > y to=1
want y f32[]
END
refuses 1 "its shape does not show which axis has the channels" inspect small.onnx --input-format x=nhwc
refuses 1 "has no one scale and zero point" inspect small.onnx --input-format x=mean=1
refuses 2 "--carry and --input-format both name 'x'" inspect small.onnx --input-format x=i8 --carry y=x
refuses 2 "--input-format names 'x' twice" inspect small.onnx --input-format x=i8 --input-format x=u8

for target in generic $(tuned_targets 0); do
    ok "$target: normalized images give the right results, at the edges too" "$NNCC" verify "$frames" \
        -D batch=1..2 --at batch=2 --target "$target" --algorithm table --no-validate
done

kernel logarithm 'local x = nn.input("x", "u8", { 2, 3 }):cast("f32"):log() - nn.weight("mean", "f32", { 3 })
nn.output("y", x:matmul(nn.fill("f32", { 3, 8 }, 1)))'
tensors bright x u8 "2, 3" "1, 2, 3, 4, 5, 6" mean f32 3 "1, 2, 3"
ok "a byte that the frame does not hold fails no finite check" \
    "$NNCC" run logarithm.lua --target generic --check-finite --in bright --out logarithms

# first_step KERNEL FIELD
first_step() {
    run "$NNCC" inspect "$frames" -D batch=1 --target generic --json --kernel "$1"
    field "kernels.0.steps.0.$2"
}
is "bytes that would be quantized to themselves go straight to the first layer" \
    "$(first_step same_bytes kind)" '"product"'
is "and others do not" "$(first_step other_bytes kind)" '"map"'
for kernel in padded dense reversed dequantized; do
    is "$kernel: a float layer reads the frame itself" "$(first_step $kernel kind)" '"product"'
done

done_testing
