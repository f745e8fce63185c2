# shellcheck shell=sh disable=SC2154 # tap.sh and cuda.sh set $scratch and $toolkit
# For the simulator's tests, which use it even where there is a GPU.
. tests/tap.sh
. tests/cuda.sh
. tests/programs.sh

export LD_LIBRARY_PATH="$BUILD/gpusim${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
unset GPUSIM_ARCH GPUSIM_COUNTS
checks=tests/gpusim/checks

# build_check NAME [FLAG...]: makes $scratch/NAME from a C program.
build_check() {
    check_name=$1
    shift
    # shellcheck disable=SC2086 # a list of words
    prepare with_driver $CC -std=c11 -D_POSIX_C_SOURCE=200809L -O1 -Wall -Wextra -Werror -Itests \
        "$checks/$check_name.c" -o "$scratch/$check_name" "$@" -lm
}

# compile_kernels SOURCE OUTPUT FLAG...
compile_kernels() {
    kernel_source=$1 kernel_output=$scratch/$2
    shift 2
    # shellcheck disable=SC2086 # a list of words
    prepare $NVCC -std=c++17 -DNDEBUG "$@" "$kernel_source" -o "$kernel_output"
}

# refuses DESCRIPTION MESSAGE COMMAND...: the driver fails the command, and the simulator says why.
refuses() {
    refusal=$1 refusal_message=$2
    shift 2
    run "$@"
    if [ "$status" = 3 ]; then
        contains "$refusal" "$stderr" "$refusal_message"
    else
        fail "$refusal" "$*" "exited with $status, not 3" "$stderr"
    fi
}
