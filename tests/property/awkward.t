#!/bin/sh
# Compares the kernels of awkward.lua with the evaluator.
. tests/tap.sh

ok "graphs that strain the planner" "$NNCC" verify tests/property/awkward.lua --threads 3

done_testing
