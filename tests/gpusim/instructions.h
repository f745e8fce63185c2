/* The instruction table. Each family of instructions keeps its rows beside its code. */
#ifndef GPUSIM_INSTRUCTIONS_H
#define GPUSIM_INSTRUCTIONS_H

#include "machine.h"

/* The operands after the first. */
typedef struct Sources {
    const uint64_t *a, *b, *c, *d;
} Sources;

/* Computes one register, each lane from its own sources. Inactive lanes are computed too. */
typedef void Lanewise(const Instruction *instruction, uint64_t *restrict out, const Sources *in);
/* Which bytes of one lane's result are undefined, given its sources and which of theirs are. */
typedef unsigned Taint(const Instruction *instruction, const uint64_t *values,
                       const uint8_t *undefined);
typedef void Action(Warp *warp, const Instruction *instruction, Mask mask);

/* An instruction takes the first row that fits it. Modifiers may come in any order. */
typedef struct Operation {
    const char *name;     /* with the modifiers that it must have */
    const char *types;    /* those allowed; a "/" moves on to the instruction's next type */
    const char *optional; /* the other modifiers that it may have */
    /* A letter for each: r a value, ! one that may be negated, a an address, v a vector as long as
     * the modifiers say, p a value or two, 2 and 4 vectors. Those after a ? may be missing. */
    const char *operands;
    Lanewise *lanewise; /* or else an action */
    Taint *taint;       /* without one, any undefined byte spoils the whole result */
    Action *action;
    int variant; /* for code that serves several rows */
    int since;   /* the first target that has it */
} Operation;

/* Each ends with an empty row. */
extern const Operation integer_operations[], single_operations[], float_operations[],
    transfer_operations[], control_operations[], warp_operations[];

#define INTEGERS "s16 u16 s32 u32 s64 u64"
#define ANY_INTEGER "s8 u8 " INTEGERS
#define WORDS "s32 u32 s64 u64"
#define BITS "b16 b32 b64"
#define HALVES "f16 f16x2 bf16 bf16x2"

#endif
