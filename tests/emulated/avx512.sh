# shellcheck shell=sh
# What the tests of avx512 under Bochs share. `make test-avx512` runs them.
. tests/tap.sh
. tests/schedules/printed.sh

export CFLAGS="-Wall -Wextra -Wshadow -Werror -include $PWD/tests/emulated/bochs_displacements.h"

# verify SPEC OPTION...
verify() { "$BUILD/emulated/nncc-avx512" verify --target avx512 --no-validate "$@"; }

# verify_schedule SCHEDULE SPEC OPTION...
verify_schedule() { is_printed "$@" --target avx512 && shift && verify "$@"; }
