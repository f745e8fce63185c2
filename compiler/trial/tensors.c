#include "trial/tensors.h"

#include <math.h>
#include <string.h>

Tensors new_tensors(Context *context, const Kernel *kernel) {
    return NEW_ARRAY(context, void *, kernel->arguments.count);
}

nncc_argument describe_argument(const Argument *argument) {
    const int64_t span =
        count_of(argument->shape) ? span_of(argument->shape, argument->strides) : 0;
    nncc_argument described = {argument->name, (int32_t)argument->role, (int32_t)argument->dtype,
                               argument->shape.rank,
                               .size = (size_t)(span * dtypes[argument->dtype].size)};
    memcpy(described.shape, argument->shape.size, sizeof described.shape);
    memcpy(described.strides, argument->strides.of, sizeof described.strides);
    return described;
}

size_t dense_size(const Argument *argument) {
    return (size_t)(count_of(argument->shape) * dtypes[argument->dtype].size);
}

int64_t count_not_finite(const Argument *argument, const void *dense) {
    const int64_t count = is_float(argument->dtype) ? count_of(argument->shape) : 0;
    int64_t found = 0;
    for (int64_t i = 0; i < count; i++)
        found += !isfinite(read_number(dense, i, argument->dtype).real);
    return found;
}

void respect_strides(Context *context, const Argument *argument, void *dense) {
    const Strides packed = dense_like(argument->shape, argument->strides);
    if (!memcmp(&packed, &argument->strides, sizeof packed)) return;
    const nncc_argument described = describe_argument(argument);
    void *strided = allocate(context, 1, described.size);
    dense_to_strided(&described, dense, strided);
    strided_to_dense(&described, strided, dense);
}

const Safetensors *find_sample(const Model *model, const Argument *argument) {
    const Safetensors *file = NULL;
    EACH (sample, model->samples)
        if (safetensors_has(*sample, argument->name)) file = *sample;
    return file;
}

void *find_tensor(Context *context, const Model *model, const Argument *argument) {
    if (argument->is_size) return duplicate(context, &argument->value.bound, sizeof(int64_t));
    const Safetensors *file = find_sample(model, argument);
    if (!file) return NULL;

    StoredTensor stored;
    Argument on_entry = *argument;
    on_entry.shape = entry_shape(argument);
    on_entry.strides = row_major(argument->shape);
    const nncc_argument described = describe_argument(&on_entry);
    check_status(context, argument->location, safetensors_get(file, argument->name, &stored));
    check_status(context, argument->location,
                 check_stored_tensor(&stored, safetensors_path(file), &described));
    uint8_t *dense = allocate(context, 1, dense_size(argument));
    dense_to_strided(&described, stored.data, dense);
    for (size_t i = 0; argument->dtype == BOOL && i < dense_size(argument); i++)
        dense[i] = dense[i] != 0;
    respect_strides(context, argument, dense);
    return dense;
}
