/* A module's PTX, decoded for running. Every operand is a register: constants and special
 * registers have theirs too. Calls are expanded in place, so a kernel is one array of code. */
#ifndef GPUSIM_PROGRAM_H
#define GPUSIM_PROGRAM_H

#include "lexer.h"
#include "memory.h"
#include "numbers.h"

/* The first registers of every kernel. Those from THREAD_INDEX to GRID_SIZE come as x, y, z. */
enum {
    ZERO,
    THREAD_INDEX,
    BLOCK_SIZE = THREAD_INDEX + 3,
    BLOCK_INDEX = BLOCK_SIZE + 3,
    GRID_SIZE = BLOCK_INDEX + 3,
    LANE_INDEX = GRID_SIZE + 3,
    WARP_INDEX,
    LANE_BIT,
    LANES_BELOW,
    LANES_UP_TO,
    LANES_ABOVE,
    LANES_FROM,
    DYNAMIC_SHARED_SIZE,
    CARRY, /* this and all after it start undefined */
    DISCARD,
    FIXED_REGISTERS
};

/* The modifiers that matter at run time. A comparison is the set of outcomes that satisfy it. */
enum {
    LESS = 1 << 0,
    EQUAL = 1 << 1,
    GREATER = 1 << 2,
    UNORDERED = 1 << 3,
    TOWARD_ZERO = 1 << 4,
    DOWNWARD = 1 << 5,
    UPWARD = 1 << 6,
    TO_INTEGER = 1 << 7,
    FLUSH = 1 << 8,
    SATURATE = 1 << 9,
    RELU = 1 << 10,
    KEEP_NAN = 1 << 11,
    SET_CARRY = 1 << 12,
    TRANSPOSE = 1 << 13,
    WITH_AND = 1 << 14,
    WITH_OR = 1 << 15,
    WITH_XOR = 1 << 16,
    CONSTANT = 1 << 17,
    NONCOHERENT = 1 << 18,
};

enum { MOST_OPERANDS = 5, LONGEST_VECTOR = 4 };

typedef struct Operand {
    int registers[LONGEST_VECTOR];
    int32_t offset; /* of an address */
    uint8_t count;
    bool is_address, is_predicate, negated;
} Operand;

typedef struct Instruction {
    const struct Operation *operation;
    unsigned flags;
    Type types[4]; /* as written; the last stands in for those that are not */
    Space space;
    int vector; /* from .v2 or .x2 and the like; otherwise 1 */
    int guard;  /* a predicate, or ZERO for none */
    bool guard_negated;
    int target; /* of a branch */
    int operand_count;
    Operand operands[MOST_OPERANDS];
    int line;
    Text mnemonic;
} Instruction;

static inline bool is_branch(const Instruction *instruction) {
    return strncmp(instruction->mnemonic.start, "bra", 3) == 0;
}

typedef struct Variable {
    Text name;
    uint64_t address; /* in its space */
    size_t size;
} Variable;

typedef struct Constant {
    int index;
    uint64_t value;
} Constant;

/* All `extern` shared arrays start here, beyond the static ones. */
enum { DYNAMIC_SHARED_ADDRESS = (1 << 22) + 16 };

typedef struct CUfunc_st {
    Text name;
    struct CUmod_st *module;
    LIST(Instruction) code;
    LIST(Constant) constants;
    LIST(Variable) parameters, shared;
    int register_count;
    size_t parameter_size, shared_size, local_size;
    int thread_limit, required_block[3]; /* the second is zero if any will do */
    int dynamic_shared_limit;
} Kernel;

typedef struct Symbol {
    Text name;
    enum { REGISTERS, VARIABLE, FUNCTION, ENTRY } sort;
    int first, count; /* of registers; the count is 0 unless they are numbered */
    Space space;
    bool is_predicate;
    bool external; /* a function with no body, or an array with no size */
    uint64_t address;
    size_t size, alignment;
    Lexer definition; /* of a function, from after `.func` or `.entry` */
} Symbol;

typedef struct Label {
    Text name;
    int index; /* of an instruction */
} Label;

typedef struct CUmod_st {
    char *source;
    int target; /* 80 for sm_80 */
    LIST(Symbol) symbols;
    LIST(Label) labels, branches; /* those of the open scopes, while parsing */
    LIST(Kernel *) kernels;
    LIST(uint64_t) allocations;
} Module;

/* Fills a module that has only its source. */
void parse_module(Module *module);
void free_module(Module *module);
void compact_registers(Kernel *kernel);

/* The PTX in an image that suits the device, as a new string. */
char *extract_ptx(const void *image);

/* `name` starts with its dot. */
bool find_type(Text name, Type *type);
/* Fills in the operation and the modifiers, given the mnemonic and the operands. */
void decode(Instruction *instruction, int target);

#endif
