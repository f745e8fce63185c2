/* Runs a launch. */
#include "instructions.h"

#include <fenv.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

CUresult launch_failure;

/* Kernels compute in the default mode, whatever the caller's is. */
static fenv_t callers_environment;

static void close_block(Block *block) {
    for (int i = 0; i < block->warp_count; i++) {
        free(block->warps[i].registers);
        free(block->warps[i].copies.items);
    }
    EACH (Region, region, block->shared) close_region(region);
    close_region(&block->parameters);
    close_region(&block->local);
    free_histories(&block->histories);
    free(block->shared.items);
    free(block->costs);
    free(block);
    fesetenv(&callers_environment);
}

void lane_fault(const Warp *warp, int lane, CUresult status, const char *form, ...) {
    char cause[512];
    va_list arguments;
    va_start(arguments, form);
    vsnprintf(cause, sizeof cause, form, arguments);
    va_end(arguments);
    const Instruction *instruction = warp->instruction;
    Block *block = warp->block;
    Text kernel = block->launch->kernel->name;
    unsigned x = block->index[0], y = block->index[1], z = block->index[2];
    int thread = warp->first_thread + lane;
    close_block(block);
    launch_failure = status;
    fault(status, "%s\n  in %.*s, block (%u, %u, %u), thread %d, at PTX line %d: %.*s", cause,
          SPELL(kernel), x, y, z, thread, instruction->line, SPELL(instruction->mnemonic));
}

/* Registers */

void write_register(Warp *warp, int index, Mask mask, const Register *restrict result) {
    Register *target = &warp->registers[index];
    if (mask == ALL_LANES) {
        *target = *result;
        return;
    }
    for (uint64_t lane = 0; lane < WARP_SIZE; lane++) {
        uint64_t chosen = -((uint64_t)mask >> lane & 1);
        target->values[lane] = (result->values[lane] & chosen) | (target->values[lane] & ~chosen);
        target->undefined[lane] =
            (result->undefined[lane] & chosen) | (target->undefined[lane] & ~chosen);
    }
}

static bool any_marked(const uint8_t *marks) {
    uint64_t words[WARP_SIZE / 8];
    memcpy(words, marks, sizeof words);
    return words[0] | words[1] | words[2] | words[3];
}

static Mask marked_lanes(const uint8_t *marks) {
    Mask mask = 0;
    EACH_LANE(lane) mask |= (Mask)(marks[lane] != 0) << lane;
    return mask;
}

Mask undefined_lanes(const Register *value) {
    return any_marked(value->undefined) ? marked_lanes(value->undefined) : 0;
}

Mask true_lanes(const Register *predicate, bool negated) {
    uint64_t mask = 0;
    for (uint64_t lane = 0; lane < WARP_SIZE; lane++) mask |= (predicate->values[lane] & 1) << lane;
    return negated ? ~mask : mask;
}

void require_defined(const Warp *warp, const Register *value, Mask mask, const char *use) {
    Mask undefined = undefined_lanes(value) & mask;
    if (undefined)
        lane_fault(warp, __builtin_ctz(undefined), CUDA_ERROR_LAUNCH_FAILED,
                   "an uninitialised value reaches %s", use);
}

/* Instructions */

static void spread_undefined(const Instruction *instruction, Mask mask, const Register *in[4],
                             Register *result) {
    Taint *taint = instruction->operation->taint;
    EACH_LANE_IN(lane, mask) {
        uint64_t values[4];
        uint8_t undefined[4];
        for (int i = 0; i < 4; i++) {
            values[i] = in[i]->values[lane];
            undefined[i] = in[i]->undefined[lane];
        }
        result->undefined[lane] = taint ? taint(instruction, values, undefined) : ALL_BYTES;
    }
}

static void run_lanewise(Warp *warp, const Instruction *instruction, Mask mask) {
    const Register *a = source(warp, 1, 0), *b = source(warp, 2, 0), *c = source(warp, 3, 0);
    const Register *d = source(warp, 4, 0);
    Register spare, *result = &warp->registers[instruction->operands[0].registers[0]];
    if (mask != ALL_LANES || result == a || result == b || result == c || result == d)
        result = &spare;
    Sources sources = {a->values, b->values, c->values, d->values};
    instruction->operation->lanewise(instruction, result->values, &sources);
    uint8_t marks[WARP_SIZE];
    EACH_LANE(lane) {
        marks[lane] =
            a->undefined[lane] | b->undefined[lane] | c->undefined[lane] | d->undefined[lane];
    }
    memset(result->undefined, 0, sizeof result->undefined);
    if (any_marked(marks))
        spread_undefined(instruction, mask & marked_lanes(marks), (const Register *[]){a, b, c, d},
                         result);
    if (result == &spare) write_result(warp, 0, mask, result);
}

/* Until every lane has ended or is waiting. */
static void run_warp(Warp *warp) {
    const Instruction *code = warp->block->launch->kernel->code.items;
    for (reschedule(warp); warp->active;) {
        const Instruction *instruction = warp->instruction = &code[warp->next++];
        Mask mask = warp->active;
        if (instruction->guard) {
            const Register *guard = &warp->registers[instruction->guard];
            require_defined(warp, guard, mask, "a branch");
            mask &= true_lanes(guard, instruction->guard_negated);
        }
        if (mask && instruction->operation->lanewise)
            run_lanewise(warp, instruction, mask);
        else if (mask)
            instruction->operation->action(warp, instruction, mask);
        if (warp->next >= warp->rejoin || !warp->active) reschedule(warp);
    }
}

/* Blocks */

static void fill(Register *target, uint64_t value) {
    EACH_LANE(lane) target->values[lane] = value;
    memset(target->undefined, 0, sizeof target->undefined);
}

static void open_warp(Warp *warp, Block *block, int index) {
    const Launch *launch = block->launch;
    warp->block = block;
    warp->first_thread = index * WARP_SIZE;
    size_t size = launch->kernel->register_count * sizeof(Register);
    Register *registers = warp->registers = aligned_alloc(_Alignof(Register), size);
    if (!registers) fault(CUDA_ERROR_OUT_OF_MEMORY, "the host is out of memory");
    memset(registers, 0, size);
    EACH (Constant, constant, launch->kernel->constants) {
        fill(&registers[constant->index], constant->value);
    }
    fill(&registers[WARP_INDEX], index);
    fill(&registers[DYNAMIC_SHARED_SIZE], launch->dynamic_shared_size);
    for (unsigned axis = 0, stride = 1; axis < 3; stride *= launch->block[axis++]) {
        fill(&registers[BLOCK_SIZE + axis], launch->block[axis]);
        fill(&registers[GRID_SIZE + axis], launch->grid[axis]);
        EACH_LANE(lane) {
            registers[THREAD_INDEX + axis].values[lane] =
                (warp->first_thread + lane) / stride % launch->block[axis];
        }
    }
    EACH_LANE(lane) {
        registers[LANE_INDEX].values[lane] = lane;
        registers[LANE_BIT].values[lane] = 1ULL << lane;
        registers[LANES_BELOW].values[lane] = all_ones(lane);
        registers[LANES_UP_TO].values[lane] = all_ones(lane + 1);
        registers[LANES_ABOVE].values[lane] = ~all_ones(lane + 1);
        registers[LANES_FROM].values[lane] = ~all_ones(lane);
    }
}

static void start_warp(Warp *warp) {
    const Block *block = warp->block;
    const Kernel *kernel = block->launch->kernel;
    for (int i = CARRY; i < kernel->register_count; i++)
        memset(warp->registers[i].undefined, ALL_BYTES, WARP_SIZE);
    EACH (Constant, constant, kernel->constants) {
        memset(warp->registers[constant->index].undefined, 0, WARP_SIZE);
    }
    for (int axis = 0; axis < 3; axis++)
        fill(&warp->registers[BLOCK_INDEX + axis], block->index[axis]);
    warp->live = warp->active = (Mask)all_ones(block->thread_count - warp->first_thread);
    warp->next = 0;
}

static void add_shared(Block *block, uint64_t address, size_t size) {
    int index = APPEND(block->shared, (Region){0});
    open_region(&block->shared.items[index], window(SHARED) + address, size);
}

/* One block's state serves each block of the launch in turn. */
static Block *open_block(const Launch *launch) {
    const Kernel *kernel = launch->kernel;
    Block *block = allocate(1, sizeof *block);
    block->launch = launch;
    block->thread_count = (int)(launch->block[0] * launch->block[1] * launch->block[2]);
    block->warp_count = (block->thread_count + WARP_SIZE - 1) / WARP_SIZE;
    for (int i = 0; i < block->warp_count; i++) open_warp(&block->warps[i], block, i);

    open_region(&block->parameters, window(PARAMETER), kernel->parameter_size);
    block->parameters.read_only = true;
    memcpy(define_bytes(&block->parameters, window(PARAMETER), kernel->parameter_size),
           launch->parameters, kernel->parameter_size);
    block->local_stride = align_up(kernel->local_size, WIDEST_ACCESS);
    open_region(&block->local, window(LOCAL), block->local_stride * block->thread_count);
    EACH (Variable, variable, kernel->shared) add_shared(block, variable->address, variable->size);
    add_shared(block, DYNAMIC_SHARED_ADDRESS, launch->dynamic_shared_size);
    if (counting()) block->costs = allocate(kernel->code.count, sizeof *block->costs);

    fegetenv(&callers_environment);
    fesetenv(FE_DFL_ENV);
    return block;
}

static void run_block(Block *block) {
    record_new_block(block);
    undefine_region(&block->local);
    EACH (Region, region, block->shared) undefine_region(region);
    for (int i = 0; i < block->warp_count; i++) start_warp(&block->warps[i]);
    do {
        for (int i = 0; i < block->warp_count; i++) run_warp(&block->warps[i]);
    } while (pass_barrier(block));
}

void run_launch(const Launch *launch) {
    Block *block = open_block(launch);
    unsigned *index = block->index;
    for (index[2] = 0; index[2] < launch->grid[2]; index[2]++)
        for (index[1] = 0; index[1] < launch->grid[1]; index[1]++)
            for (index[0] = 0; index[0] < launch->grid[0]; index[0]++) run_block(block);
    if (block->costs) write_counts(block);
    close_block(block);
}
