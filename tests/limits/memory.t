#!/bin/sh
# A build takes less than three times its weights in memory.
. tests/command/common.sh
case ${VARIANT_FLAGS:-} in *-fsanitize*) skip_all "a sanitizer maps memory of its own" ;; esac

size=$((32 << 20))
# shellcheck disable=SC3045 # every sh in use has it
builds() { (ulimit -d $((3 * size / 1024)) && exec "$NNCC" build "$@" --no-validate); }
weights() { perl -e 'print pack("f*", 1 .. 1024) x ($ARGV[0] / 4096)' $size; }

header=$(printf '%-120s' "{\"w\":{\"dtype\":\"F32\",\"shape\":[8192,1024],\"data_offsets\":[0,$size]}}")
{ printf '\170\0\0\0\0\0\0\0%s' "$header" && weights; } >w.safetensors
kernel scaled 'local w = nn.load("w.safetensors").w:reshape { 4096, 2048 }:relu()
local scale = nn.iota("f32", 8192) + 1
nn.output("y", nn.input("x", "f32", { 4, 1024 }):linear(w:reshape { 8192, 1024 }) * scale)'
ok "weights that are folded several times" builds scaled.lua
ok "and the build that replaces that one" builds scaled.lua
ok "or only its sources" builds scaled.lua --emit source

weights >data
"$BUILD/tests/onnx/write" >external.onnx <<'END'
input x f32[4,8192]
external w f32[8192,1024] data 0
MatMul x,w > y
want y f32[]
END
ok "a model's external data" builds external.onnx

done_testing
