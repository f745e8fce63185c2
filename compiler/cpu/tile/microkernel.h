/* A microkernel is the innermost work of every tiled product: one step of the sum, for one register
 * tile. A tile has some rows, each of some vectors, and an accumulator for each vector of each row.
 *
 *     for each vector v:      b[v] = load_right(&right[v * lanes * terms])
 *     for each row r:         a = load_left(&left[r * row_step])
 *         for each vector v:  sum[r][v] = accumulate(sum[r][v], a, b[v])
 *
 * The contract, which step.c relies on and the helpers of each row must keep:
 *
 * - `lanes` is the number of `sum` elements in a vector, and `sum` starts as all zeros. `a` and `b`
 *   have the same vector type. What a lane of them holds is between the loads and `accumulate`.
 * - A step adds `terms` products to each lane, exactly if they are integers. Those terms are
 *   neighbours in `left`, and in each lane of `right`.
 * - `right` is contiguous along the vector axis. A packed panel is padded with zeros, so it is read
 *   in whole vectors. Otherwise the last vector comes from the load's form with `_N` after its
 *   name, which reads N elements. A step of several terms always has packed panels.
 * - `left` may have any step between rows and between steps. No address needs more than its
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
    LEFT_BROADCAST, /* the terms of one step, in every lane */
    LEFT_LANEWISE,  /* neighbours along the vector axis, so that each vector has its own `a` */
    LEFT_PERMUTED,  /* the same, but each group of lanes then takes one of its elements */
} LeftAccess;

/* The helpers are sections of templates/cpu, named without their vector type. */
typedef struct {
    unsigned needs; /* capabilities */
    LeftAccess access;
    Dtype left, right, sum;
    int terms;
    const char *load_left, *load_right, *accumulate;
    /* Optional. It takes the address of `a`, and serves where that is used only once. */
    const char *accumulate_from;
    /* Optional. They also take the old value, and load into its register. They serve tiles that
     * have only one register to spare for `a`, and one for each vector of `b`. */
    const char *reload_left, *reload_right;
    /* Whether a tile with unrolled taps takes them two at a time. See `multiply_pair` in step.c. */
    bool pairs_taps;
    int reserved;
    /* If not 0, each load is unpacked into so many registers, by an instruction for each. */
    int parts;
    double rate; /* of `accumulate`, in each cycle */
} Microkernel;

/* The best for factors of these types, or null. It takes one term in a step, unless `has_depth`. It
 * may take bytes as I16, in which case they must first be copied. */
const Microkernel *find_microkernel(const Isa *isa, LeftAccess access, Dtype left, Dtype right,
                                    bool has_depth);

static inline const Microkernel *float_microkernel(const Isa *isa) {
    return find_microkernel(isa, LEFT_BROADCAST, F32, F32, false);
}

#endif
