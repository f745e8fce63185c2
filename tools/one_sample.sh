#!/bin/sh
# Usage: tools/one_sample.sh NNCC MODEL [OPTION...]
# Prints the option that makes a model's batch size 1, or nothing if it has no open size. An exporter
# gives that size a name of its own choosing, which nncc's refusal says.
nncc=$1
shift
"$nncc" inspect "$@" 2>&1 | sed -n 's/.*set it with \(-D [A-Za-z0-9_]*\)=SIZE.*/\1=1/p'
