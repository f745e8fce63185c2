/* A microkernel is the innermost work of every tiled product: one step of the sum, for one register
 * tile. A tile has some rows, each of some vectors, and an accumulator for each vector of each row.
 *
 *     for each vector v:      b[v] = load_right(&right[v * lanes])
 *     for each row r:         a = load_left(&left[r * row_step])
 *         for each vector v:  sum[r][v] = accumulate(sum[r][v], a, b[v])
 *
 * The contract, which body.c relies on and the helpers of each row must keep:
 *
 * - `lanes` is the number of `sum` elements in a vector. `a` and `b` are vectors of `left` and of
 *   `right` elements, and `sum` starts as all zeros.
 * - `right` is contiguous along the vector axis. A packed panel is padded with zeros, so it is read
 *   in whole vectors. Otherwise the last vector comes from `load_N`, which reads N elements.
 * - `left` may have any step between rows and between terms. No address needs more than its
 *   element's alignment, and no helper touches a byte outside the elements that it names.
 * - Padding is never read or multiplied. The steps that would meet it are left out.
 * - `accumulate` leaves its result in the register of `sum`, and the compiler may not move it past
 *   another. A tile uses every register but the `reserved` ones, so any other choice would spill.
 * - Lanes past the end of the result may hold anything. The epilogue does not store them. */
#ifndef NNCC_CPU_TILE_MICROKERNEL_H
#define NNCC_CPU_TILE_MICROKERNEL_H

#include "cpu/isa.h"
#include "graph/dtype.h"

/* What the lanes of `a` hold. */
typedef enum {
    LEFT_BROADCAST, /* one element, in every lane */
    LEFT_LANEWISE,  /* neighbours along the vector axis, so that each vector has its own `a` */
    LEFT_PERMUTED,  /* the same, but each group of lanes then takes one of its elements */
} LeftAccess;

/* The helpers are sections of templates/cpu, named without their vector type. */
typedef struct {
    unsigned needs; /* capabilities */
    LeftAccess access;
    Dtype left, right, sum;
    const char *load_left, *load_right, *accumulate;
    /* Optional. It takes the address of `a`, and serves where that is used only once. */
    const char *accumulate_from;
    /* Optional. They also take the old value, and load into its register. They serve tiles that
     * have only one register to spare for `a`, and one for each vector of `b`. */
    const char *reload_left, *reload_right;
    int reserved;
    double rate; /* of `accumulate`, in each cycle */
} Microkernel;

/* The best for factors of these types, or null. */
const Microkernel *find_microkernel(const Isa *isa, LeftAccess access, Dtype left, Dtype right);

#endif
