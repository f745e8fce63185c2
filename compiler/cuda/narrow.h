/* Matrix products of floats and 8-bit or 4-bit weights, which tiles widen as they copy them. The
 * sum has an axis for each of a weight's block, run, half of a run, and byte. So the bytes, the
 * scales and the zero points all have affine addresses, and only the halves of a run share their
 * bytes. */
#ifndef NNCC_CUDA_NARROW_H
#define NNCC_CUDA_NARROW_H

#include "cuda/launch.h"

/* `whole` is a matrix product's, whose second factor is a NARROW node. In the result, that factor
 * has only a shape. */
Contraction with_weight_axes(Context *context, const Contraction *whole);

extern const CudaMethod widening_method;

#endif
