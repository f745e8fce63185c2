/* A tensor's elements, from wherever the model keeps them. No memory is taken on a shape's word:
 * the bytes must be there first. */
#define _XOPEN_SOURCE 700 /* for realpath */

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "onnx/reader.h"
#include "system/formats.h"

const char *find_onnx_dtype(Context *context, int64_t code, Dtype *dtype) {
    /* By their numbers in ONNX, and under the language's names where it has them. */
    const Strings names = split_words(
        context, "undefined f32 u8 i8 uint16 int16 i32 i64 string bool f16 f64 uint32 uint64 "
                 "complex64 complex128 bf16 float8e4m3fn float8e4m3fnuz float8e5m2 float8e5m2fnuz "
                 "uint4 int4 float4e2m1 float8e8m0 uint2 int2 float6e2m3 float6e3m2");
    if (code < 0 || code >= names.count) return format(context, "numbered %" PRId64, code);
    return find_dtype(names.items[code], dtype) ? NULL : names.items[code];
}

const char *read_onnx_type(Context *context, int64_t code, size_t rank, Dtype *dtype) {
    const char *lacking = find_onnx_dtype(context, code, dtype);
    if (lacking) return format(context, "has the type %s, which is not supported", lacking);
    if (rank <= MAX_DECLARED_RANK) return NULL;
    return format(context, "has rank %zu; the limit is %d", rank, MAX_DECLARED_RANK);
}

static const char *external_field(Context *context, const Onnx__Tensor *message, const char *key) {
    for (size_t i = 0; i < message->n_external_data; i++)
        if (same_text(read_onnx_text(context, message->external_data[i]->key), key))
            return read_onnx_text(context, message->external_data[i]->value);
    return NULL;
}

/* Null if there is no such file. */
static const char *without_links(Context *context, const char *path) {
    char *resolved = realpath(path, NULL);
    defer(context, free, resolved);
    return resolved;
}

/* Whether `target`, which has no links, is in or below the folder that holds `file`. */
static bool is_beside(Context *context, const char *target, const char *file) {
    const char *folder =
        without_links(context, format(context, "%.*s.", (int)(base_name(file) - file), file));
    return folder && (!folder[1] || starts_with(target, format(context, "%s/", folder)));
}

/* A model that is a link has two folders. In Hugging Face's cache, the model and its data are both
 * links into a folder of blobs. */
static bool is_in_model_folder(Context *context, const char *target, const char *model) {
    const char *resolved = without_links(context, model);
    return is_beside(context, target, model) || (resolved && is_beside(context, target, resolved));
}

/* A model is often a stranger's, and must not carry some other file into a library. */
static const Text *read_external_file(OnnxReader *reader, const char *name, const char *place) {
    OnnxModel *model = reader->model;
    Context *context = model->context;
    const char *file = model->location.file;
    const int length = (int)(base_name(file) - file);
    const char *path = format(context, "%.*s%s", length, file, place);
    const char *target = without_links(context, path), *cause = NULL;
    struct stat facts;
    if (*place == '/' || strstr(format(context, "/%s/", place), "/../") ||
        (target && !is_in_model_folder(context, target, file)))
        cause = "is outside the model's folder";
    else if (!target)
        cause = "is missing; it belongs beside the model";
    else if (stat(target, &facts) || !S_ISREG(facts.st_mode))
        cause = "is not a regular file";
    if (cause)
        fail(context, model->location, "the tensor '%s' has its data in '%s', which %s", name,
             printable(context, place), cause);

    const Text *known = find_name(&reader->contents, target);
    if (known) return known;
    Text *contents = NEW(context, Text);
    *contents = load_file(context, model->location, target);
    add_name(context, &reader->contents, target, contents);
    PUSH(context, model->data_files, path);
    return contents;
}

static int64_t read_extent(const OnnxModel *model, const Onnx__Tensor *message, const char *name,
                           const char *key, int64_t fallback) {
    const char *digits = external_field(model->context, message, key);
    if (!digits) return fallback;
    if (!*digits || digits[strspn(digits, "0123456789")])
        fail(model->context, model->location, "the tensor '%s' has '%s' for its data's %s", name,
             printable(model->context, digits), key);
    return strtoll(digits, NULL, 10);
}

static Span external_data(OnnxReader *reader, const Onnx__Tensor *message, const char *name,
                          int64_t size) {
    const OnnxModel *model = reader->model;
    Context *context = model->context;
    const char *place = external_field(context, message, "location");
    if (!place || !*place)
        fail(context, model->location, "the tensor '%s' has external data, but names no file",
             name);
    const Text *file = read_external_file(reader, name, place);
    const int64_t offset = read_extent(model, message, name, "offset", 0);
    const int64_t length = read_extent(model, message, name, "length", size);
    const int64_t end = saturating_add(offset, length);
    if (end <= (int64_t)file->length) return (Span){file->bytes + offset, (size_t)length};
    const char *other = describe_format((Span){file->bytes, file->length});
    fail(context, model->location,
         "the data file '%s' is %s: it has %zu bytes, but the tensor '%s' needs %" PRId64,
         printable(context, place), other ? other : "truncated", file->length, name, end);
}

/* Every type of 32 bits or fewer but f32 has an int32 for each element, which holds its bits. */
static Span listed_data(Context *context, const Onnx__Tensor *message, Dtype dtype) {
    const size_t size = (size_t)dtypes[dtype].size;
    if (dtype == F32) return (Span){message->float_data, message->n_float_data * size};
    if (dtype == F64) return (Span){message->double_data, message->n_double_data * size};
    if (dtype == I64) return (Span){message->int64_data, message->n_int64_data * size};
    char *bytes = allocate(context, message->n_int32_data, size);
    for (size_t i = 0; i < message->n_int32_data; i++)
        memcpy(bytes + i * size, &message->int32_data[i], size);
    return (Span){bytes, message->n_int32_data * size};
}

/* Each byte holds two, the first in its low half. */
static const void *widen_nibbles(Context *context, const uint8_t *pairs, int64_t count,
                                 Dtype dtype) {
    const int sign = dtype == I8 ? 8 : 0;
    uint8_t *bytes = NEW_ARRAY(context, uint8_t, count);
    for (int64_t i = 0; i < count; i++)
        bytes[i] = (uint8_t)(((pairs[i / 2] >> i % 2 * 4 & 15) ^ sign) - sign);
    return bytes;
}

static const void *read_elements(OnnxReader *reader, const Onnx__Tensor *message,
                                 const OnnxTensor *tensor) {
    enum { EXTERNAL = 1 };
    Context *context = reader->model->context;
    const char *name = printable(context, tensor->name);
    const int64_t count = count_of(tensor->shape);
    const int64_t size = tensor->has_nibbles
                             ? count / 2 + count % 2
                             : saturating_multiply(count, dtypes[tensor->dtype].size);
    const Span data =
        message->data_location == EXTERNAL ? external_data(reader, message, name, size)
        : message->has_raw_data            ? (Span){message->raw_data.data, message->raw_data.len}
                                           : listed_data(context, message, tensor->dtype);
    if ((int64_t)data.size != size)
        fail(context, reader->model->location,
             "the tensor '%s' has %zu bytes of data, but %s %s takes %" PRId64, name, data.size,
             dtypes[tensor->dtype].name, format_shape(context, tensor->shape), size);
    for (size_t i = 0; tensor->dtype == BOOL && i < data.size; i++)
        if (((const uint8_t *)data.data)[i] > 1)
            fail(context, reader->model->location,
                 "the tensor '%s' holds a bool that is neither 0 nor 1", name);
    return tensor->has_nibbles ? widen_nibbles(context, data.data, count, tensor->dtype)
                               : data.data;
}

const OnnxTensor *read_onnx_tensor(OnnxReader *reader, const Onnx__Tensor *message) {
    Context *context = reader->model->context;
    OnnxTensor *tensor = NEW(context, OnnxTensor);
    tensor->name = read_onnx_text(context, message->name);
    enum { ONNX_UINT8 = 2 /* and INT8 follows it, as INT4 does UINT4 */ };
    const int64_t code = message->data_type;
    tensor->has_nibbles = code == ONNX_UINT4 || code == ONNX_INT4;
    tensor->flaw =
        read_onnx_type(context, tensor->has_nibbles ? code - ONNX_UINT4 + ONNX_UINT8 : code,
                       message->n_dims, &tensor->dtype);
    if (tensor->flaw) return tensor;
    for (size_t axis = 0; axis < message->n_dims; axis++) {
        if (message->dims[axis] < 0)
            fail(context, reader->model->location, "the tensor '%s' has a size of %" PRId64,
                 printable(context, tensor->name), message->dims[axis]);
        add_axis(&tensor->shape, message->dims[axis]);
    }
    tensor->bytes = read_elements(reader, message, tensor);
    return tensor;
}
