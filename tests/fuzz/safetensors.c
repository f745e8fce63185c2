/* Any bytes are refused with a message, or give tensors whose data is all there. */
#include "system/safetensors.h"

#include <string.h>

#include "fuzz.h"

static void load_transposed(const Safetensors *file, const StoredTensor *tensor) {
    nncc_argument argument = {.name = tensor->name, .dtype = tensor->dtype, .rank = tensor->rank};
    int64_t count = 1;
    for (int axis = 0; axis < tensor->rank; axis++) {
        argument.shape[axis] = tensor->shape[axis];
        argument.strides[axis] = count;
        count *= tensor->shape[axis];
    }
    argument.size = (size_t)count * stored_dtypes[tensor->dtype].size;
    REQUIRE(argument.size == tensor->size);

    char *strided = malloc(tensor->size), *dense = malloc(tensor->size);
    REQUIRE(!safetensors_load(file, &argument, strided));
    strided_to_dense(&argument, strided, dense);
    REQUIRE(tensor->dtype == NNCC_BOOL || !memcmp(dense, tensor->data, tensor->size));
    free(strided);
    free(dense);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Safetensors *file = NULL;
    if (safetensors_open(put_file("input", data, size), &file)) {
        REQUIRE(!file && strstr(last_error(), "'input'"));
        return 0;
    }
    for (size_t i = 0; i < safetensors_count(file); i++) {
        const char *name = safetensors_name(file, i);
        REQUIRE(safetensors_has(file, name));
        StoredTensor tensor;
        if (safetensors_get(file, name, &tensor)) continue;
        if (tensor.size) load_transposed(file, &tensor);
        const nncc_argument other = {
            .name = name, .dtype = NNCC_F32, .rank = 4, .shape = {1, 2, 3, 4}};
        check_stored_tensor(&tensor, "input", &other);
    }
    safetensors_close(file);
    return 0;
}
