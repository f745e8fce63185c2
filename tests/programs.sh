# shellcheck shell=sh
# Helpers for tests that build programs on generated libraries. They come after tests/tap.sh.
# shellcheck disable=SC2154 # tap.sh sets $scratch

# make_example NAME: builds $scratch/examples/NAME/NAME by its own rules, with the nncc under test.
make_example() {
    make --silent --old-file="$NNCC" NNCC="$NNCC" BUILD="$scratch" CC="$CC" WARNINGS="$warnings" \
        VARIANT_FLAGS="${VARIANT_FLAGS:-}" "$scratch/examples/$1/$1"
}

# compile_program NAME ARGUMENT...: builds $scratch/NAME, with the headers in $scratch and tests/.
# shellcheck disable=SC2086 # lists of words
compile_program() {
    program_name=$1
    shift
    $CC -std=c11 -O2 $warnings ${VARIANT_FLAGS:-} -Itests -I"$scratch" "$@" -lm \
        -o "$scratch/$program_name"
}

# prepare COMMAND...: a step without which no check would mean anything.
prepare() {
    "$@" >&2 && return
    echo "Bail out! failed: $*"
    exit 1
}

warnings='-Wall -Wextra -Wshadow -Werror'
