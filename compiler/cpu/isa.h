/* The instruction sets. Each is a row in isa.c, and the templates of its families. */
#ifndef NNCC_CPU_ISA_H
#define NNCC_CPU_ISA_H

#include "cpu/machine.h"

typedef enum {
    /* Portable C lacks this. Its tiles use structs that compilers vectorize; the rest is scalar. */
    HAS_VECTORS = 1 << 0,
    /* A load can broadcast an element into a register that inline assembly names. */
    HAS_BROADCAST_LOADS = 1 << 1,
    /* A multiply-add can load and broadcast an element itself. */
    HAS_EMBEDDED_BROADCASTS = 1 << 2,
    /* One instruction permutes eight or more lanes, in an order that a register holds. */
    HAS_WIDE_PERMUTATIONS = 1 << 3,
    /* The mask of a partial load takes up a vector register. */
    HAS_VECTOR_MASKS = 1 << 4,
    /* One instruction sums products in each 32-bit lane: two of i16, four of u8 by i8, or four of
       i8. */
    HAS_PAIR_DOTS = 1 << 5,
    HAS_MIXED_DOTS = 1 << 6,
    HAS_SIGNED_DOTS = 1 << 7,
    /* One instruction multiplies i8 into i16, and another adds pairs of those to i32. */
    HAS_LONG_MULTIPLIES = 1 << 8,
    /* One instruction widens two of a word's bytes, and another sums two products of its halves. */
    HAS_DUAL_MULTIPLIES = 1 << 9,
    /* An engine compiles it again. That unrolls loops itself, and makes all the loads of a loop's
     * body before any of its arithmetic. */
    HAS_ENGINE = 1 << 10,
} Capability;

enum { REQUIRED_WORDS = 5 };

typedef struct {
    const char *name;
    /* The prefixes under which a helper's template section is looked up, the most special
     * first, with spaces between. See emit/helpers.h. */
    const char *families;
    const char *architecture; /* as in a compiler's triple; null for portable C */
    const Machine *machine;
    int vector_bytes, registers;
    unsigned capabilities;
    /* What a processor must report. On x86: ECX of CPUID's leaf 1, EBX and ECX of its leaf 7, EAX
     * of leaf 7.1, and XCR0. On Arm: HWCAP. */
    uint32_t required[REQUIRED_WORDS];
    const char *features;      /* for the `target` attribute; null if compilers need none */
    const char *without_bytes; /* the row that is the same but for products of bytes, or null */
    int float_registers;       /* if floats have a set of their own; or 0 */
} Isa;

/* The best come first, and the last has no name. */
extern const Isa isas[];
/* Null if there is none. */
const Isa *isa_named(const char *name);

static inline bool has_all(const Isa *isa, unsigned capabilities) {
    return (isa->capabilities & capabilities) == capabilities;
}

/* Whether its code does without the vector extensions of C. */
static inline bool is_portable(const Isa *isa) { return !has_all(isa, HAS_VECTORS); }

/* Whether some processors of its architecture cannot run it. */
static inline bool is_optional(const Isa *isa) { return isa->required[0] != 0; }

static inline int lanes_of(const Isa *isa, int element_size) {
    return (int)larger(isa->vector_bytes / element_size, 1);
}

#endif
