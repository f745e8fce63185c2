#!/bin/sh
# Users keep what nncc wrote. tests/files/released has such files from release 0.1.0, which must
# never be edited or written again: when a format grows, add files beside them.
. tests/command/common.sh
released=$project/tests/files/released

kernel ramp 'nn.output("x", nn.iota("f32", 18):reshape { 1, 2, 3, 3 })'
"$NNCC" run ramp.lua --target reference --out x

set -- "$released/net.lua" --target generic --tuning "$released/net.tuning" --in x
ok "an imported spec runs, with its weights and its tuning file" "$NNCC" run "$@" --out y
is "with no warning" "$status$stderr" 0
is "and gives what ONNX Runtime gave for the model" \
    "$(tail -c 12 y | od -An -tf4 | awk '{ printf "%.4f %.4f %.4f", $1, $2, $3 }')" \
    "1.8681 0.8403 14.0972"
run "$NNCC" inspect "$@" --json
is "each entry decides its step" \
    "$(field 'kernels.0.steps.*.tuned_for' | grep -o 'AMD EPYC (26/2)' | wc -l)" 2

done_testing
