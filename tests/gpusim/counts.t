#!/bin/sh
# The counts of sectors and wavefronts. Every launch here has four warps.
. tests/gpusim/checks/common.sh

build_check launch
compile_kernels $checks/requests.cu requests.ptx -arch=sm_80 -ptx
export GPUSIM_COUNTS="$scratch/counts.tsv"

launch() { "$scratch/launch" "$scratch/requests.ptx" "$@" >/dev/null; }

# column INSTRUCTION NAME: that column of the instruction's rows.
column() {
    awk -F '\t' -v instruction="$1" -v name="$2" '
        NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i }
        $at["instruction"] ~ "^" instruction { print $at[name] }' "$GPUSIM_COUNTS"
}

while read -r kernel step instruction expected; do
    rm -f "$GPUSIM_COUNTS"
    launch "$kernel" "$step"
    actual=$(for name in requests unit count ideal; do column "$instruction" $name; done | xargs)
    is "$kernel $step: requests, unit, count and ideal" "$actual" "$expected"
done <<END
global_stride   0   ld.global  4 sectors 4 4
global_stride   1   ld.global  4 sectors 16 16
global_stride   2   ld.global  4 sectors 32 16
global_stride   8   ld.global  4 sectors 128 16
global_shift    1   ld.global  4 sectors 20 16
shared_bytes    1   ld.shared  4 wavefronts 4 4
shared_words    0   ld.shared  4 wavefronts 4 4
shared_words    1   ld.shared  4 wavefronts 4 4
shared_words    2   ld.shared  4 wavefronts 8 4
shared_words    32  ld.shared  4 wavefronts 128 4
shared_words    33  ld.shared  4 wavefronts 4 4
shared_vectors  1   ld.shared  4 wavefronts 16 16
shared_vectors  2   ld.shared  4 wavefronts 32 16
matrix_rows     8   ldmatrix   4 wavefronts 64 8
matrix_rows     9   ldmatrix   4 wavefronts 8 8
END

rm -f "$GPUSIM_COUNTS"
launch nested_loops 3
is "each pass of a loop is counted" "$(column ld.volatile requests) $(column st requests)" "36 12"
inner=$(column ld.volatile loops)
is "a row names its loops, from the outside in" "${inner%/*}" "$(column st loops)"
contains "a row names its PTX line" \
    "$(sed -n "$(column st line)p" "$scratch/requests.ptx")" st.global

launch global_stride 1
is "a later run adds its rows" "$(column st kernel | xargs)" "nested_loops global_stride"
is "a request may be in no loop" "$(column ld.global loops)" -

GPUSIM_COUNTS=$scratch/missing/counts.tsv
refuses "counts that cannot be written are an error" "cannot write" launch global_stride 1

done_testing
