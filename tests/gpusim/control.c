/* Branches, and the instructions at which lanes or warps wait for each other. */
#include "instructions.h"

#include <limits.h>

static const Instruction *instruction_at(const Warp *warp, int lane) {
    return &warp->block->launch->kernel->code.items[warp->places[lane]];
}

/* Moves active lanes to another of the warp's sets. */
static void set_aside(Warp *warp, Mask mask, Mask *set, int place) {
    EACH_LANE_IN(lane, mask) warp->places[lane] = place;
    warp->active &= ~mask;
    *set |= mask;
}

void reschedule(Warp *warp) {
    warp->rejoin = INT_MAX;
    if (!warp->ready) return;
    set_aside(warp, warp->active, &warp->ready, warp->next);
    warp->next = INT_MAX;
    EACH_LANE_IN(lane, warp->ready) {
        if (warp->places[lane] < warp->next) warp->next = warp->places[lane];
    }
    EACH_LANE_IN(lane, warp->ready) {
        if (warp->places[lane] == warp->next)
            warp->active |= 1U << lane;
        else if (warp->places[lane] < warp->rejoin)
            warp->rejoin = warp->places[lane];
    }
    warp->ready &= ~warp->active;
}

static void branch(Warp *warp, const Instruction *instruction, Mask mask) {
    if (mask == warp->active) {
        warp->next = instruction->target;
    } else {
        set_aside(warp, mask, &warp->ready, instruction->target);
        reschedule(warp);
    }
}

/* Lanes that were waiting for those that end must look again. */
static void end_lanes(Warp *warp, const Instruction *instruction, Mask mask) {
    (void)instruction;
    land_copies(warp, mask, -1);
    warp->live &= ~mask;
    warp->active &= ~mask;
    warp->ready |= warp->at_warp_sync;
    warp->at_warp_sync = 0;
    reschedule(warp);
}

static void trap(Warp *warp, const Instruction *instruction, Mask mask) {
    (void)instruction;
    lane_fault(warp, __builtin_ctz(mask), CUDA_ERROR_LAUNCH_FAILED, "the kernel trapped");
}

/* Within a warp */

static void sync_warp(Warp *warp, const Instruction *instruction, Mask mask);

static Mask members_of(const Warp *warp, const Instruction *instruction, int operand, int lane) {
    if (operand < 0) return ALL_LANES;
    const Register *members = &warp->registers[instruction->operands[operand].registers[0]];
    if (members->undefined[lane] || !(members->values[lane] >> lane & 1))
        lane_fault(warp, lane, CUDA_ERROR_ILLEGAL_INSTRUCTION, "a lane is not in its member mask");
    return (Mask)members->values[lane];
}

/* Any two __syncwarp calls meet; for the other instructions it must be the same one. */
static bool can_meet(const Instruction *a, const Instruction *b) {
    return a == b || (a->operation->action == sync_warp && b->operation->action == sync_warp);
}

Mask gather(Warp *warp, Mask mask, int members_operand) {
    Mask present = mask, members[WARP_SIZE];
    EACH_LANE_IN(lane, mask) {
        members[lane] = members_of(warp, warp->instruction, members_operand, (int)lane);
    }
    EACH_LANE_IN(lane, warp->at_warp_sync) {
        const Instruction *awaited = instruction_at(warp, (int)lane);
        if (!can_meet(awaited, warp->instruction)) continue;
        members[lane] = members_of(warp, awaited, members_operand, (int)lane);
        present |= 1U << lane;
    }
    /* A lane goes on once all of its members are here with the same mask. */
    Mask complete = 0;
    for (Mask rest = present; rest;) {
        Mask wanted = members[__builtin_ctz(rest)], alike = 0;
        EACH_LANE_IN(lane, rest) alike |= (Mask)(members[lane] == wanted) << lane;
        if (alike == (wanted & warp->live)) complete |= alike;
        rest &= ~alike;
    }
    Mask woken = complete & warp->at_warp_sync;
    EACH_LANE_IN(lane, woken) warp->places[lane]++;
    warp->at_warp_sync &= ~woken;
    warp->ready |= woken;
    set_aside(warp, mask & ~complete, &warp->at_warp_sync, warp->next - 1);
    if (woken) warp->rejoin = 0;
    return complete;
}

static void sync_warp(Warp *warp, const Instruction *instruction, Mask mask) {
    Mask gathered = gather(warp, mask, 0);
    while (gathered) {
        int lane = __builtin_ctz(gathered);
        const Instruction *own = mask >> lane & 1 ? instruction : instruction_at(warp, lane) - 1;
        Mask group = members_of(warp, own, 0, lane) & gathered;
        record_warp_sync(warp, group);
        gathered &= ~group;
    }
}

/* Within a block */

enum { PLAIN, COUNT_TRUE, ALL_TRUE, ANY_TRUE };

static void arrive(Warp *warp, const Instruction *instruction, Mask mask) {
    (void)instruction;
    set_aside(warp, mask, &warp->at_barrier, warp->next - 1);
}

static void reduce_at_barrier(Block *block, const Instruction *barrier) {
    int count = 0;
    for (Warp *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
        require_defined(warp, source(warp, 2, 0), warp->live, "a barrier");
        Mask votes = true_lanes(source(warp, 2, 0), barrier->operands[2].negated);
        count += __builtin_popcount(votes & warp->live);
    }
    if (barrier->operation->variant == ALL_TRUE) count = count == block->thread_count;
    if (barrier->operation->variant == ANY_TRUE) count = count > 0;
    Register result = {0};
    EACH_LANE(lane) result.values[lane] = count;
    for (Warp *warp = block->warps; warp < block->warps + block->warp_count; warp++)
        write_result(warp, 0, warp->live, &result);
}

_Noreturn static void stuck(Warp *warp, int lane, const char *cause) {
    warp->instruction = instruction_at(warp, lane);
    lane_fault(warp, lane, CUDA_ERROR_LAUNCH_FAILED, "%s", cause);
}

bool pass_barrier(Block *block) {
    Warp *const end = block->warps + block->warp_count, *first = NULL;
    for (Warp *warp = block->warps; warp < end; warp++) {
        if (warp->at_warp_sync)
            stuck(warp, __builtin_ctz(warp->at_warp_sync),
                  "not all lanes of the member mask reach a warp-wide instruction");
        if (warp->at_barrier && !first) first = warp;
    }
    if (!first) return false;

    int first_lane = __builtin_ctz(first->at_barrier), arrived = 0;
    const Instruction *barrier = instruction_at(first, first_lane);
    for (Warp *warp = block->warps; warp < end; warp++) {
        EACH_LANE_IN(lane, warp->at_barrier) arrived += instruction_at(warp, (int)lane) == barrier;
    }
    if (arrived < block->thread_count) stuck(first, first_lane, "not all threads reach a barrier");

    int next = first->places[first_lane] + 1;
    for (Warp *warp = block->warps; warp < end; warp++) {
        warp->instruction = barrier;
        warp->active = warp->live;
        warp->at_barrier = 0;
        warp->next = next;
    }
    if (barrier->operation->variant != PLAIN) reduce_at_barrier(block, barrier);
    record_barrier(block);
    return true;
}

/* Accesses happen in order here, so there is nothing to wait for. */
static void fence(Warp *warp, const Instruction *instruction, Mask mask) {
    (void)warp, (void)instruction, (void)mask;
}

const Operation control_operations[] = {
    {"bra", "", "uni", "", .action = branch},
    {"exit", "", "", "", .action = end_lanes},
    {"trap", "", "", "", .action = trap},
    {"bar.warp.sync", "", "", "r", .action = sync_warp},
    {"bar.sync", "", "cta", "r", .action = arrive},
    {"barrier.sync", "", "cta aligned", "r", .action = arrive},
    {"bar.red.popc", "u32", "cta", "rr!", .action = arrive, .variant = COUNT_TRUE},
    {"bar.red.and", "pred", "cta", "rr!", .action = arrive, .variant = ALL_TRUE},
    {"bar.red.or", "pred", "cta", "rr!", .action = arrive, .variant = ANY_TRUE},
    {"membar", "", "cta gl sys", "", .action = fence},
    {"fence", "", "sc acq_rel cta gpu sys", "", .action = fence},
    {0},
};
