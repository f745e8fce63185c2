#!/bin/sh
# Compares random kernels with the evaluator on the device. SEEDS=100-200 draws others.
. tests/tap.sh
. tests/cuda.sh

TARGETS=$gpu_target tests/property/property.t
