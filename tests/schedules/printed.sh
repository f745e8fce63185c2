# shellcheck shell=sh
# shellcheck disable=SC2154 # tap.sh sets $scratch
# For tests that force a schedule: a right result does not show that the schedule was used. Source
# it after tests/tap.sh.

# taken SPEC OPTION...: the names of the schedules that the kernels use, one to a line.
taken() {
    "$NNCC" inspect "$@" >"$scratch/inspected" &&
        sed -n '/steps of a call/,$ s/^ *chosen *\(.*\), about .*/\1/p' "$scratch/inspected"
}

# printed_code SPEC OPTION...: the generated code, without what could differ by a name alone.
printed_code() {
    rm -rf "$scratch/printed"
    "$NNCC" build "$@" --emit source --no-validate --name code -o "$scratch/printed" &&
        perl -0777 -pe 's{/\*.*?\*/|0x[0-9a-f]{16}}{}gs' "$scratch"/printed/code.c*
}

# unforced COMMAND ARGUMENT...: runs it without the options that force schedules.
unforced() {
    unforced_previous=
    for unforced_word; do
        shift
        case "$unforced_previous $unforced_word " in
        *--algorithm\ * | *--tuning\ * | *--tuned-for\ * | *--set\ *) ;;
        *) set -- "$@" "$unforced_word" ;;
        esac
        unforced_previous=$unforced_word
    done
    "$@"
}

# is_printed SCHEDULE SPEC OPTION...: some routine has a schedule whose name holds SCHEDULE, and if
# the options changed any step's schedule, they changed the code too.
is_printed() {
    printed_schedule=$1
    shift
    printed_choices=$(taken "$@") && printed_code "$@" >"$scratch/forced_code" || return
    if ! grep -h '^ \* Schedule: ' "$scratch"/printed/code.c* | grep -qF -- "$printed_schedule"; then
        echo "no routine takes '$printed_schedule', but only: $printed_choices"
        return 1
    fi
    [ "$printed_choices" != "$(unforced taken "$@")" ] || return 0
    unforced printed_code "$@" >"$scratch/default_code" || return
    cmp -s "$scratch/forced_code" "$scratch/default_code" || return 0
    echo "inspect shows '$printed_schedule', but the code is the default's"
    return 1
}
