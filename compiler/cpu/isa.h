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
} Capability;

typedef struct {
    const char *name;
    /* The prefixes under which a helper's template section is looked up, the most special
     * first, with spaces between. See emit/helpers.h. */
    const char *families;
    const char *architecture; /* as in a compiler's triple; null for portable C */
    const Machine *machine;
    int vector_bytes, registers;
    unsigned capabilities;
    /* For the `target` attribute. Null if every processor of the architecture has enough. */
    const char *features;
    uint32_t cpuid_1, cpuid_7; /* the bits needed in ECX of leaf 1, and in EBX of leaf 7 */
    uint32_t saved_state;      /* and in XCR0 */
} Isa;

/* The best come first, and the last has no name. */
extern const Isa isas[];

static inline bool has_all(const Isa *isa, unsigned capabilities) {
    return (isa->capabilities & capabilities) == capabilities;
}

static inline bool is_portable(const Isa *isa) { return !has_all(isa, HAS_VECTORS); }

static inline int lanes_of(const Isa *isa, int element_size) {
    return isa->vector_bytes / element_size;
}

#endif
