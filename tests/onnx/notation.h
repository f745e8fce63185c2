/* Writes ONNX models from a short notation, one statement to a line:
 *
 *     opset 13                       by default, 23
 *     input x f32[batch=2,3] ...     a size may be NAME=SIZE, or =SIZE for an open one with no name
 *     const w f32[3] 1 2 3           with no values, a tensor gets a fixed pattern
 *     external w f32[3] FILE OFFSET
 *     Gemm x,w,,z > y transB=1       attributes: 1,2  0.5  text  @CONST
 *     want y f32[2] 0.5 1            an output, and the values that it should have
 *     value v f32[2]                 records the type of a value that a node makes
 *     graph g a,b > c                starts a subgraph, which the attribute ^g then names
 *     function my/F a > b k=1        starts a function, with defaults; $k in it names an attribute
 *     end                            of either
 *
 * In a name, %XX stands for any byte. */
#ifndef NNCC_TESTS_ONNX_NOTATION_H
#define NNCC_TESTS_ONNX_NOTATION_H

#include "onnx/model.h"

typedef struct {
    Span bytes;
    LIST(OnnxTensor) inputs, wanted;
} Written;

Written write_model(Context *context, const char *text);
/* Empty parts are kept. */
Strings split_at(Context *context, const char *text, const char *separator);

#endif
