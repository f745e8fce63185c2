# shellcheck shell=sh
# For tests that try each target. Source it after tests/tap.sh.

# Prints the names of the compiled targets that this CPU runs.
compiled_targets() {
    targets_features=$($CC -march=native -dM -E -x c /dev/null 2>/dev/null)
    echo generic
    case $targets_features in *__AVX2__*) echo avx2 ;; esac
    case $targets_features in *__AVX512VL__*) echo avx512 ;; esac
}
