# shellcheck shell=sh
# What the tests of tuning share, beside what the command's do.
. tests/command/common.sh
. "$project/tests/schedules/printed.sh"

# These tests compile many candidates, and none asks which is fastest.
export CFLAGS=-O0

# distinct PATH: the different values at a path in the JSON of $stdout, as `field` has it.
distinct() { field "$1" | tr -d '[]"' | tr , '\n' | sort -u | paste -s -d ' ' -; }
