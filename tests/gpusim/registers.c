/* Renumbers a kernel's registers so that they fit in the host's cache. PTX gives nearly every
 * value a register of its own; those that live within one basic block can share a few. */
#include "program.h"

#include <stdlib.h>

typedef struct Life {
    int first, last; /* instructions, counted from 1 */
    bool is_brief;   /* it is set before it is used, and all in one basic block */
    int number;
} Life;

typedef struct Renumbering {
    Kernel *kernel;
    Life *lives;
    int *basic_blocks; /* each instruction's */
    int *spare, spare_count, register_count;
} Renumbering;

static void find_basic_blocks(Renumbering *work) {
    const Kernel *kernel = work->kernel;
    for (int i = 0; i < kernel->code.count; i++) {
        const Instruction *instruction = &kernel->code.items[i];
        if (is_branch(instruction))
            work->basic_blocks[instruction->target] = work->basic_blocks[i + 1] = 1;
    }
    for (int i = 1; i < kernel->code.count; i++) work->basic_blocks[i] += work->basic_blocks[i - 1];
}

typedef void Visit(Renumbering *work, int index, int *number, bool is_set);

/* Sources come before the result. */
static void visit_registers(Renumbering *work, int index, Visit *visit) {
    Instruction *instruction = &work->kernel->code.items[index];
    if (instruction->guard >= FIXED_REGISTERS) visit(work, index, &instruction->guard, false);
    for (int i = instruction->operand_count - 1; i >= 0; i--) {
        Operand *operand = &instruction->operands[i];
        bool is_set =
            i == 0 && instruction->operand_count > 1 && !operand->is_address && !instruction->guard;
        for (int *number = operand->registers; number < operand->registers + operand->count;
             number++)
            if (*number >= FIXED_REGISTERS) visit(work, index, number, is_set);
    }
}

static void extend_life(Renumbering *work, int index, int *number, bool is_set) {
    Life *life = &work->lives[*number];
    if (!life->first) *life = (Life){.first = index + 1, .is_brief = is_set};
    life->last = index + 1;
    life->is_brief &= work->basic_blocks[index] == work->basic_blocks[life->first - 1];
}

static void assign_number(Renumbering *work, int index, int *number, bool is_set) {
    (void)index, (void)is_set;
    Life *life = &work->lives[*number];
    if (!life->number)
        life->number = life->is_brief && work->spare_count ? work->spare[--work->spare_count]
                                                           : work->register_count++;
}

static void replace_number(Renumbering *work, int index, int *number, bool is_set) {
    (void)is_set;
    Life *life = &work->lives[*number];
    *number = life->number;
    if (!life->is_brief || life->last != index + 1) return;
    work->spare[work->spare_count++] = life->number;
    life->is_brief = false;
}

void compact_registers(Kernel *kernel) {
    Renumbering work = {
        .kernel = kernel,
        .lives = allocate(kernel->register_count, sizeof(Life)),
        .basic_blocks = allocate(kernel->code.count + 1, sizeof(int)),
        .spare = allocate(kernel->register_count, sizeof(int)),
        .register_count = FIXED_REGISTERS,
    };
    find_basic_blocks(&work);
    for (int i = 0; i < kernel->code.count; i++) visit_registers(&work, i, extend_life);
    for (int i = 0; i < kernel->code.count; i++) {
        visit_registers(&work, i, assign_number);
        visit_registers(&work, i, replace_number);
    }
    EACH (Constant, constant, kernel->constants)
        constant->index = work.lives[constant->index].number;
    kernel->register_count = work.register_count;
    free(work.lives);
    free(work.basic_blocks);
    free(work.spare);
}
