# shellcheck shell=sh
# For tests of CUDA. Source it after tests/tap.sh. With no toolkit it skips the test, or in CI fails
# it. Otherwise it sets $toolkit, the toolkit's folder, and $gpu_target, which runs here: on a real
# GPU if there is one, and on the simulator if not.

: "${NVCC:=nvcc}"
export NVCC
if ! cuda_compiler=$(command -v "${NVCC##* }"); then
    [ "${CI:-}" = true ] || skip_all "there is no CUDA toolkit"
    echo "Bail out! CI must have the CUDA toolkit"
    exit 1
fi
toolkit=$(dirname "$(readlink -f "$cuda_compiler")")/..

# shellcheck disable=SC2034 # for the tests
case $(nvidia-smi --id=0 --query-gpu=compute_cap --format=csv,noheader 2>/dev/null) in
7.5) gpu_target=sm_75 ;;
[89].[0-9] | [1-9][0-9].[0-9]) gpu_target=sm_80 ;;
*)
    gpu_target=sm_80
    export LD_LIBRARY_PATH="$BUILD/gpusim${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
    ;;
esac

# shellcheck disable=SC2154 # tap.sh sets $scratch
export NNCC_CACHE="$scratch/cache"

# with_driver COMMAND...: runs a C compiler with what a program on the driver's API needs.
with_driver() { "$@" -isystem "$toolkit/include" -L"$toolkit/lib64/stubs" -lcuda; }

# without_driver COMMAND...: runs it where libcuda.so.1 cannot be loaded.
without_driver() {
    mkdir -p "$scratch/no_driver" && : >"$scratch/no_driver/libcuda.so.1"
    LD_LIBRARY_PATH="$scratch/no_driver" "$@"
}
