# shellcheck shell=sh
# For tests that try each target. Source it after tests/tap.sh.

# Prints the names of the compiled targets that this CPU runs. Without AVX-512, they include the one
# that runs its 16-lane code on narrower instructions.
compiled_targets() {
    targets_features=$($CC -march=native -dM -E -x c /dev/null 2>/dev/null)
    echo generic
    case $targets_features in
    *__AVX512VL__*) printf '%s\n' avx2 avx512 ;;
    *__AVX2__*) printf '%s\n' avx2 avx512_on_avx2 ;;
    *__aarch64__*) echo neon ;;
    esac
}

# Prints those that add dot products of bytes, and that this CPU runs.
dot_product_targets() {
    $CC -march=native -dM -E -x c /dev/null 2>/dev/null | sed -n '
        s/.*__AVX512VNNI__.*/avx512_vnni/p; s/.*__AVXVNNI__.*/avx_vnni/p
        s/.*__ARM_FEATURE_DOTPROD.*/neon_dot/p'
}

# in_turn TURN TARGET...: prints the one whose turn it is, counting round from 0, which keeps
# `make test` short. With EVERY_TARGET=1 it prints them all.
in_turn() {
    targets_turn=$1
    shift
    [ "${EVERY_TARGET:-}" ] || { shift $((targets_turn % $#)) && set -- "$1"; }
    printf '%s\n' "$@"
}

# tuned_targets TURN: the same, among the compiled targets that have vectors.
tuned_targets() {
    # shellcheck disable=SC2046 # a list of words
    set -- "$1" $(compiled_targets | grep -v generic)
    [ $# = 1 ] || in_turn "$@"
}

# has_tools PROGRAM...: whether they are all installed. In CI they must be.
has_tools() {
    for targets_tool; do
        command -v "$targets_tool" >/dev/null && continue
        [ "${CI:-}" = true ] || return 1
        echo "Bail out! CI must have $targets_tool, which tools/setup.sh installs"
        exit 1
    done
}

# needs_tools PROGRAM...: skips the test without them.
needs_tools() { has_tools "$@" || skip_all "it needs $*; tools/setup.sh cross platforms installs them"; }
