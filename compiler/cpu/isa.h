/* The instruction sets, as far as choosing a tile and compiling for one go. */
#ifndef NNCC_CPU_ISA_H
#define NNCC_CPU_ISA_H

#include "plan/target.h"

typedef struct {
    Target target;
    const char *architecture; /* as in a compiler's triple; null for portable C */
    int vector_bytes;
    int registers;
    /* For the `target` attribute. Null if every processor of the architecture has enough. */
    const char *features;
    uint32_t cpuid_1, cpuid_7; /* bits needed in ECX of leaf 1 and EBX of leaf 7 */
    uint32_t saved_state;      /* and in XCR0 */
} Isa;

static inline const Isa *isa_of(const Target *target) { return (const Isa *)target; }

/* Portable C has no vectors. Its tiles use structs that compilers vectorize, and the rest is
 * scalar. */
static inline bool is_portable(const Isa *isa) { return !isa->architecture; }

static inline int lanes_of(const Isa *isa, int element_size) {
    return isa->vector_bytes / element_size;
}

#endif
