/* Control flow and sequences. */
#include "onnx/operators.h"

const OnnxOperator onnx_structure[] = {{0}};
