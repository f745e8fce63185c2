#!/bin/sh
# Each fault is caught, and the same kernel without it is not.
. tests/gpusim/checks/common.sh

build_check launch
compile_kernels $checks/faults.cu faults.ptx -arch=sm_80 -ptx -w

while read -r kernel message; do
    ok "$kernel: the sound form runs" "$scratch/launch" "$scratch/faults.ptx" "$kernel" 0
    refuses "$kernel: caught" "$message" "$scratch/launch" "$scratch/faults.ptx" "$kernel" 1
done <<END
store_past_end          store of 4 bytes out of bounds, at offset 16384 of 16384 bytes of global
load_before_start       load of 4 bytes out of bounds
null_pointer            out of bounds, at non-device address 0
misaligned_vector       misaligned load of 16 bytes
past_shared_array       out of bounds, at offset 256 of 256 bytes of shared
past_local_array        out of bounds, at offset 32 of 32 bytes of local
undefined_address       an uninitialised value reaches an address
undefined_branch        an uninitialised value reaches a branch
undefined_store         an uninitialised value reaches a global store
stale_shared            an uninitialised value reaches a global store
undefined_half          an uninitialised value reaches a global store
shuffle_from_outside    an uninitialised value reaches a global store
undefined_matrix_row    an uninitialised value reaches a global store
read_after_write        thread 32 writes what thread 0 read, with no barrier between
write_after_read        thread 32 reads what thread 0 wrote, with no barrier between
lanes_read_after_write  thread 0 reads what thread 1 wrote, with no __syncwarp between
lanes_write_after_read  thread 0 writes what thread 1 read, with no __syncwarp between
half_warp_sync          thread 0 reads what thread 16 wrote, with no __syncwarp between
write_after_write       thread 1 writes what thread 0 wrote
byte_within_word        thread 0 reads what thread 1 wrote
first_reader_writes     thread 0 writes what thread 31 read
last_reader_writes      thread 31 writes what thread 0 read
two_blocks_write        a block writes what another wrote
block_reads_written     a block reads what another wrote
block_writes_read       a block writes what another read
global_exchange         global-memory race: thread 32 reads what thread 0 wrote, with no barrier
read_only_then_written  writes an address and reads it by ld.global.nc
written_then_read_only  writes an address and reads it by ld.global.nc
return_before_barrier   not all threads reach a barrier
two_barriers            not all threads reach a barrier
lane_misses_shuffle     not all lanes of the member mask reach
lane_outside_mask       a lane is not in its member mask
read_of_pending_group   reads the target of a cp.async before its wait
barrier_before_wait     thread 32 reads what thread 0 wrote, with no barrier between
copy_past_end           load of 4 bytes out of bounds
trap                    the kernel trapped
END

run "$scratch/launch" "$scratch/faults.ptx" store_past_end 1
line=$(grep -n -m1 st.global "$scratch/faults.ptx" | cut -d: -f1)
contains "a fault says where it was" "$stderr" \
    "in store_past_end, block (1, 0, 0), thread 63, at PTX line $line: st.global.u32"
contains "a fault gives the status that a GPU would" "$stderr" CUDA_ERROR_ILLEGAL_ADDRESS

# edited SED_SCRIPT
edited() {
    sed -E "$1" "$scratch/faults.ptx" >"$scratch/edited.ptx"
    "$scratch/launch" "$scratch/edited.ptx" trap 0
}

refuses "an unknown instruction" "PTX line $line: unknown instruction 'stash.global.u32'" \
    edited 's/st\.global/stash.global/'
refuses "an unknown modifier" "modifier, type or operands in 'st.global.mmio.u32'" \
    edited 's/st\.global/&.mmio/'
refuses "an unknown type" "in 'mul.wide.u64'" edited 's/mul\.wide\.u32/mul.wide.u64/'
refuses "a missing operand" "in 'add.s64'" edited '/add\.s64/s/,[^,]*;/;/'
refuses "an unknown register" "unknown name '%clock'" edited 's/%tid\.x/%clock/'
refuses "an unknown label" "unknown label" edited '/^.L__BB.*:/d'
refuses "a cut file" "the text ends too soon" edited "${line}q"
refuses "an instruction too new for the target" "needs sm_80" edited 's/sm_80/sm_75/'
refuses "a target too new for the device" "the device is sm_80" edited 's/sm_80/sm_90/'
refuses "too much static shared memory" "over the limit of 49152" \
    edited '/\.shared /s/\[256\]/[49153]/'

done_testing
