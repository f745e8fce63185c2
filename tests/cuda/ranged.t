#!/bin/sh
# Compares random kernels whose sizes have ranges with the evaluator, on the device.
. tests/tap.sh
. tests/cuda.sh

SEEDS=${SEEDS:-3-4} TARGETS=$gpu_target tests/property/ranged.t
