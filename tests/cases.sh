# shellcheck shell=sh
# Runs specs that are written with tests/modules/cases.lua. Source it after tests/tap.sh.

: "${scratch:?}"

# run_case_kernel SPEC KERNEL TARGET: leaves the results in $scratch/KERNEL.
run_case_kernel() {
    cases_input=--in=$scratch/given
    [ "$2" != given ] || cases_input=
    "$NNCC" run "$1" -I tests/modules --kernel "$2" --target "$3" ${cases_input:+"$cases_input"} \
        --out "$scratch/$2"
}

# numbers_in FILE: the one f64 tensor of a safetensors file, a number to a line.
numbers_in() {
    od -An -v -tf8 -w8 -j $((8 + $(od -An -tu8 -N8 "$1"))) "$1" | sed 's/ //g; s/-nan/nan/'
}

# Prints "ok DESCRIPTION", or "failed DESCRIPTION: THE VALUES", for each case.
compare_cases() {
    numbers_in "$scratch/expected" >"$scratch/expected.text"
    numbers_in "$scratch/actual" | paste - "$scratch/expected.text" >"$scratch/pairs"
    awk -F '\t' -v pairs="$scratch/pairs" '
        function magnitude(x) { return x < 0 ? -x : x }
        function agree(got, wanted, tolerance) {
            if (tolerance == 0 || got wanted ~ /n/) return got "" == wanted ""
            return magnitude(got - wanted) <= tolerance * (1 + magnitude(wanted))
        }
        {
            passed = 1; got = wanted = ""
            for (i = 0; i < $1; i++) {
                if ((getline line <pairs) <= 0) passed = 0
                split(line, pair)
                if (!agree(pair[1], pair[2], $2)) passed = 0
                got = got " " pair[1]; wanted = wanted " " pair[2]
            }
            print passed ? "ok " $3 : "failed " $3 ": got" got ", expected" wanted
        }' "$scratch/cases"
}

# check_cases SPEC TARGET...: one test for each case on each target.
check_cases() {
    cases_spec=$1
    shift
    for cases_kernel in given expected; do
        run_case_kernel "$cases_spec" $cases_kernel reference 2>"$scratch/cases" && continue
        fail "$cases_spec: $cases_kernel runs" "$(tail "$scratch/cases")"
        return
    done
    for cases_target in "$@"; do
        rm -f "$scratch/actual"
        ok "$cases_spec runs on $cases_target" run_case_kernel "$cases_spec" actual "$cases_target"
        [ -f "$scratch/actual" ] || continue
        compare_cases >"$scratch/verdicts"
        while read -r cases_verdict cases_text; do
            case $cases_verdict in
            ok) pass "$cases_target: $cases_text" ;;
            *) fail "$cases_target: $cases_text" ;;
            esac
        done <"$scratch/verdicts"
    done
}
