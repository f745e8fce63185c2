#!/bin/sh
# The ready-made specs: each plans with its defaults, and the networks are whole and right.
. tests/tap.sh

for spec in specs/*.lua; do
    if grep -q '^ *nn\.kernel(' "$spec"; then ok "$spec plans" "$NNCC" inspect "$spec"; fi
done

# The counts that PyTorch gives.
parameters() {
    "$NNCC" inspect "$@" --json | sed -n 's/^      "trainable_parameters": \([0-9]*\).*/\1/p'
}
is "ResNet-18 has its parameters" "$(parameters specs/resnet.lua)" 11689512
is "and ResNet-50" "$(parameters specs/resnet.lua -D depth=50)" 25557032
is "and MobileNetV2" "$(parameters specs/mobilenet_v2.lua)" 3504872
is "and LeNet-5" "$(parameters specs/lenet5.lua)" 61706

ok "LeNet-5 is right" "$NNCC" verify specs/lenet5.lua -D batch=3
ok "and a small ResNet-18" "$NNCC" verify specs/resnet.lua -D size=48 -D classes=10 --threads 2

done_testing
