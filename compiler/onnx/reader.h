/* What the two files that see protobuf's messages share. */
#ifndef NNCC_ONNX_READER_H
#define NNCC_ONNX_READER_H

#include <schema.pb-c.h>

#include "base/names.h"
#include "onnx/model.h"

typedef struct {
    OnnxModel *model;
    Names contents; /* from an external file's path to its Text */
    struct Ration *ration;
    int depth; /* of the subgraph that is being read */
} OnnxReader;

/* A zero byte becomes its two-byte form in UTF-8, so that names which differ after one still do. */
const char *read_onnx_text(Context *context, ProtobufCBinaryData bytes);
/* Returns null, or else why the language has no tensor of that type and rank. */
const char *read_onnx_type(Context *context, int64_t code, size_t rank, Dtype *dtype);
const OnnxTensor *read_onnx_tensor(OnnxReader *reader, const Onnx__Tensor *message);

#endif
