#!/bin/sh
# Usage: keywords.sh MODEL LABELS
# MLPerf Tiny's int8 keyword spotter, MODEL.onnx, on the 1,000 recordings in MODEL.in.safetensors.
NNCC=${NNCC:-build/bin/nncc}
. tests/tap.sh

cp "$2" "$scratch/labels.safetensors"
ok "the model runs" "$NNCC" run "$1.onnx" --in "$1.in.safetensors" --out "$scratch/scores.safetensors"
cat >"$scratch/count.lua" <<'END'
local guesses = nn.load("scores.safetensors").Identity:reduce_index("max", { axes = 1 })
local right = nn.eq(guesses, nn.load("labels.safetensors").label):cast("i32"):sum()
print(right:values()[1])
nn.kernel("count", function() nn.output("right", right) end)
END
run "$NNCC" inspect "$scratch/count.lua"
echo "# $stderr of 1000 recordings are right"
ok "it gets at least 90% right" test "$stderr" -ge 900

done_testing
