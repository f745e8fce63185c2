# shellcheck shell=sh
# For tests of CUDA. Source it after tests/tap.sh. With no toolkit it skips the test, or in CI fails
# it. Otherwise it sets $toolkit, the toolkit's folder, and $gpu_target, which runs here: a real
# GPU's own architecture if there is one, and the simulator's if not.

: "${NVCC:=nvcc}"
export NVCC
if ! cuda_compiler=$(command -v "${NVCC##* }"); then
    [ "${CI:-}" = true ] || skip_all "there is no CUDA toolkit"
    echo "Bail out! CI must have the CUDA toolkit"
    exit 1
fi
toolkit=$(dirname "$(readlink -f "$cuda_compiler")")/..

# CUDA then numbers the GPUs as nvidia-smi does.
export CUDA_DEVICE_ORDER=PCI_BUS_ID
first_gpu=${CUDA_VISIBLE_DEVICES-0}
gpu_target=sm_$(nvidia-smi --id="${first_gpu%%,*}" --query-gpu=compute_cap --format=csv,noheader \
    2>/dev/null | tr -d .)
case $gpu_target in
sm_75 | sm_[89][0-9] | sm_[1-9][0-9][0-9]) ;;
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
