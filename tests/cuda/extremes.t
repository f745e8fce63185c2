#!/bin/sh
# Scales at the ends of their range, on the device.
. tests/tap.sh
. tests/cuda.sh

for kernel in half_weights huge_scale; do
    ok "$kernel is right" \
        "$NNCC" verify tests/generated/extremes.lua --kernel $kernel --target "$gpu_target" --nvrtc
done

done_testing
