/* The operators that can be imported, in a table for each family. */
#ifndef NNCC_ONNX_OPERATORS_H
#define NNCC_ONNX_OPERATORS_H

#include "onnx/site.h"

/* Each ends with a null name. */
extern const OnnxOperator onnx_pointwise[], onnx_products[], onnx_windows[], onnx_resize[],
    onnx_statistics[], onnx_recurrent[], onnx_movement[], onnx_indexing[], onnx_sampling[],
    onnx_signals[], onnx_attention[], onnx_quantized[], onnx_structure[];
/* All of those, ending in null. */
extern const OnnxOperator *const onnx_families[];

/* What the quantized operators share with their float forms. The second is a call of nn.conv on
 * those tensors, with the node's attributes. */
const char *translate_matmul(Site *site);
const char *convolution_call(Site *site, const char *x, const char *w);

/* Null if there is none of that type. */
const OnnxOperator *find_onnx_operator(const char *type);
/* The kind of an operator that is left out on purpose, or null. */
const char *excluded_kind(const char *type);

#endif
