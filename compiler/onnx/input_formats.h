/* --input-format: the kernel takes an input as the caller has it, such as a camera's frame, and
 * converts it to what the model takes. */
#ifndef NNCC_ONNX_INPUT_FORMATS_H
#define NNCC_ONNX_INPUT_FORMATS_H

#include "onnx/symbol.h"

/* Fails unless each of `formats` names another of `inputs`. */
void check_input_formats(const OnnxModel *model, Assignments formats, OnnxValues inputs);
/* Null if the input has none. */
const char *find_input_format(Assignments formats, const char *input);

/* Declares the argument, and leaves the model's input in `variable`. `sizes` has that one's as Lua.
 */
void declare_in_format(Importer *importer, const OnnxValue *input, Strings sizes,
                       const char *variable, const char *text);

#endif
