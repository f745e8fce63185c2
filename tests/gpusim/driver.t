#!/bin/sh
# The driver API. The simulator's messages are expected here, and are shown only on failure.
. tests/gpusim/checks/common.sh

build_check driver -pthread
run "$scratch/driver"
echo "$stdout"
[ "$status" = 0 ] || echo "$stderr" >&2
exit "$status"
