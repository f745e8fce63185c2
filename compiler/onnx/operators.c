#include "onnx/operators.h"

const OnnxOperator *const onnx_families[] = {
    onnx_pointwise, onnx_products,  onnx_windows,   onnx_resize,   onnx_statistics,
    onnx_recurrent, onnx_movement,  onnx_indexing,  onnx_sampling, onnx_signals,
    onnx_attention, onnx_quantized, onnx_structure, NULL};

const OnnxOperator *find_onnx_operator(const char *type) {
    for (const OnnxOperator *const *family = onnx_families; *family; family++)
        for (const OnnxOperator *row = *family; row->name; row++)
            if (same_text(row->name, type)) return row;
    return NULL;
}

const char *excluded_kind(const char *type) {
    static const char *const kinds[][2] = {
        {"strings", "RegexFullMatch StringConcat StringNormalizer StringSplit TfIdfVectorizer"},
        {"its shape depends on run-time data", "Compress NonMaxSuppression NonZero Unique"}};
    for (int i = 0; i < COUNT_OF(kinds); i++)
        if (has_word(kinds[i][1], type)) return kinds[i][0];
    return NULL;
}
