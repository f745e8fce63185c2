# shellcheck shell=sh
# shellcheck disable=SC2034 # its variables are for the tests
# What the tests of an installed nncc share. They run in $scratch.
. tests/command/common.sh
. "$project/tests/programs.sh"

unset MAKEFLAGS MAKELEVEL MFLAGS CFLAGS
export CCACHE_DIR="$scratch/ccache" NNCC_CACHE="$scratch/cache"
version=$("$NNCC" --version | cut -d ' ' -f 2)
# shellcheck disable=SC2016 # the dollar is part of the name
awkward='it'\''s "é" $x'
# Make would take NNCC for a setting, and not look for the installed command.
built_nncc=$NNCC
unset NNCC

has() { for tool; do command -v "$tool" >/dev/null || return; done; }

# needs TOOL...: skips the whole test without them, or in CI fails it.
needs() {
    has "$@" && return
    [ "${CI:-}" = true ] || skip_all "it needs $*"
    echo "Bail out! CI must have $*"
    exit 1
}

# for_make TEXT: as the value of a variable.
for_make() { printf '%s' "$1" | sed 's/\$/$$/g'; }

# make_in_project ARGUMENT...: with what is already built, which other tests are using.
make_in_project() {
    make --silent -C "$project" --old-file=all \
        BUILD="$(realpath --relative-to="$project" "$BUILD")" "$@"
}

# install_to PREFIX
install_to() {
    run make_in_project install PREFIX="$(for_make "$1")"
    prepare test "$status$stderr" = 0
}

# copy_example PREFIX FOLDER
copy_example() { prepare cp -R "$1/share/doc/nncc/examples/make_and_cmake" "$2"; }
example_output='0 0 1 2 1 0 0 0'
