/* 8-bit and 4-bit weights, which a product's kernel widens as it loads them. The address of such a
 * right factor is a weight's position, from which its byte and its block are worked out. See
 * plan/narrow_matrix.h. */
#ifndef NNCC_CUDA_NARROW_H
#define NNCC_CUDA_NARROW_H

#include "cuda/kernel.h"

/* Expressions for the weight whose position is in the unsigned variable `weight`. */
typedef struct {
    const char *byte;       /* that holds it */
    const char *is_high;    /* whether it is that byte's high nibble; null if it has the whole */
    const char *scale;      /* an f32 */
    const char *zero_point; /* an i32; or null for 0 */
} NarrowWeight;

/* For the printer's nest. */
NarrowWeight print_narrow_weight(Printer *printer);
/* The f32 that it stands for, if its byte is `integer`. */
const char *print_widened(Context *context, NarrowWeight weight, const char *integer);

/* The longest run of the right factor that one copy may take, up to `limit`. Narrow weights in such
 * a run have neighbouring bytes, and one scale. */
int limit_run(const Schedule *schedule, int limit);

#endif
