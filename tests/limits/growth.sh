#!/usr/bin/env bash
# Usage: tests/limits/growth.sh [KIND...]
# Times nncc on chains of 2,000 and 20,000 operators, and fails if one takes 15 times as long, or
# more than 2 GB.
set -euo pipefail
ulimit -v 2000000
: "${BUILD:=$PWD/build}"
. tests/limits/chains.sh

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
TIMEFORMAT='%U %S'

# seconds KIND LENGTH ARGUMENT...: of the processor.
seconds() {
    local words
    read -ra words <<<"$(chain "$1" "$2" "$folder")"
    { time "$BUILD/bin/nncc" "${@:3}" "${words[@]}" >/dev/null 2>&3; } 3>&2 2>"$folder/time" || exit
    awk '{ print $1 + $2 }' "$folder/time"
}

# compare KIND LABEL ARGUMENT...
compare() {
    local short long
    short=$(seconds "$1" 2000 "${@:3}") && long=$(seconds "$1" 20000 "${@:3}") || exit
    awk -v name="$1, $2" -v short="$short" -v long="$long" 'BEGIN {
        printf "%-32s %7.2f s %7.2f s %6.1f times\n", name, short, long, long / short
        exit long >= 15 * short
    }' || failed=1
}

failed=0
(($#)) || read -ra kinds <<<"$chain_kinds"
for kind in "$@" "${kinds[@]}"; do
    build=(build --emit source --no-validate -o "$folder")
    compare "$kind" inspect inspect
    [[ $kind != named ]] || compare "$kind" drawing inspect --dot
    compare "$kind" source "${build[@]}"
    [[ $kind != convolutions ]] || compare "$kind" library build -o "$folder"
    [[ $kind = imported ]] || compare "$kind" gradient "${build[@]}" -D gradient=true
done
exit $failed
