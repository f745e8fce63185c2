# shellcheck shell=sh
# Helpers for printing TAP. A test starts with `. tests/tap.sh` and ends with `done_testing`.
# It runs from the project's root, and has $scratch, a folder that is removed when it ends.

: "${BUILD:=$PWD/build}" "${NNCC:=$BUILD/bin/nncc}" "${CC:=cc}"

tap_count=0
tap_failures=0
tap_folder=$(mktemp -d) || exit 1
trap 'rm -rf "$tap_folder"' EXIT
trap 'exit 1' HUP INT TERM
scratch=$tap_folder/scratch
mkdir "$scratch"

# pass DESCRIPTION
pass() {
    tap_count=$((tap_count + 1))
    printf 'ok %d - %s\n' "$tap_count" "$1"
}

# fail DESCRIPTION [DETAIL...]
fail() {
    tap_count=$((tap_count + 1))
    tap_failures=$((tap_failures + 1))
    printf 'not ok %d - %s\n' "$tap_count" "$1"
    printf '%s\n' "$@" | sed 's/^/# /' >&2
}

# skip DESCRIPTION REASON
skip() { pass "$1 # SKIP $2"; }

# skip_all REASON
skip_all() {
    echo "1..0 # SKIP $1"
    exit 0
}

# run COMMAND...: sets $status, $stdout and $stderr.
run() {
    status=0
    "$@" >"$tap_folder/stdout" 2>"$tap_folder/stderr" || status=$?
    stdout=$(cat "$tap_folder/stdout")
    stderr=$(cat "$tap_folder/stderr")
}

# exits DESCRIPTION STATUS COMMAND...: runs the command as `run` does, and checks its status.
exits() {
    tap_description=$1 tap_expected=$2
    shift 2
    run "$@"
    if [ "$status" = "$tap_expected" ]; then
        pass "$tap_description"
    else
        fail "$tap_description" "$*" "exited with $status, not $tap_expected" "$stdout" "$stderr"
    fi
}

# ok DESCRIPTION COMMAND...: the command succeeds.
ok() {
    tap_description=$1
    shift
    exits "$tap_description" 0 "$@"
}

# is DESCRIPTION ACTUAL EXPECTED
is() {
    if [ "$2" = "$3" ]; then pass "$1"; else fail "$1" "got: $2" "expected: $3"; fi
}

# agree DESCRIPTION ACTUAL EXPECTED: for two results of the program, which must not both be missing.
agree() {
    if [ -n "$3" ]; then is "$@"; else fail "$1" "got: $2" "and nothing to compare it with"; fi
}

# rejects DESCRIPTION MESSAGE COMMAND...: the command exits with 1, and its errors hold MESSAGE.
rejects() {
    tap_description=$1 tap_expected=$2
    shift 2
    run "$@"
    case $status:$stderr in
    1:*"$tap_expected"*) pass "$tap_description" ;;
    *) fail "$tap_description" "$*" "exited with $status: $stderr" "expected 1: $tap_expected" ;;
    esac
}

# contains DESCRIPTION TEXT PART
contains() {
    case $2 in
    *"$3"*) pass "$1" ;;
    *) fail "$1" "got: $2" "which lacks: $3" ;;
    esac
}

# lacks DESCRIPTION TEXT PART: an empty text fails, since what made it may not have run.
lacks() {
    case $2 in
    "") fail "$1" "got nothing to look for '$3' in" ;;
    *"$3"*) fail "$1" "got: $2" "which holds: $3" ;;
    *) pass "$1" ;;
    esac
}

done_testing() {
    echo "1..$tap_count"
    exit $((tap_failures > 0))
}
