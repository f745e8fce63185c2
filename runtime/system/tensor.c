#include "system/tensor.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

const StoredDtype stored_dtypes[STORED_DTYPE_COUNT] = {
    [NNCC_F64] = {"f64", "F64", 8},    [NNCC_F32] = {"f32", "F32", 4},
    [NNCC_F16] = {"f16", "F16", 2},    [NNCC_BF16] = {"bf16", "BF16", 2},
    [NNCC_I64] = {"i64", "I64", 8},    [NNCC_I32] = {"i32", "I32", 4},
    [NNCC_I8] = {"i8", "I8", 1},       [NNCC_U8] = {"u8", "U8", 1},
    [NNCC_BOOL] = {"bool", "BOOL", 1},
};

StoredTensor stored_tensor_like(const nncc_argument *argument) {
    StoredTensor tensor = {argument->name, argument->dtype, argument->rank,
                           .size = stored_dtypes[argument->dtype].size};
    for (int axis = 0; axis < tensor.rank; axis++) {
        tensor.shape[axis] = argument->shape[axis];
        tensor.size *= (size_t)argument->shape[axis];
    }
    return tensor;
}

typedef struct {
    char text[sizeof "bool []" + STORED_RANK_LIMIT * sizeof "-9223372036854775808, "];
} Description;

/* "f32 [1, 3, 8]" */
static Description describe(const StoredTensor *tensor) {
    Description description;
    char *end = description.text;
    end += sprintf(end, "%s [", stored_dtypes[tensor->dtype].name);
    for (int axis = 0; axis < tensor->rank; axis++)
        end += sprintf(end, "%s%" PRId64, axis ? ", " : "", tensor->shape[axis]);
    sprintf(end, "]");
    return description;
}

static bool same_shape(const StoredTensor *a, const StoredTensor *b) {
    return a->rank == b->rank && !memcmp(a->shape, b->shape, (size_t)a->rank * sizeof *a->shape);
}

/* Whether moving the channels, axis 1, of `logical` to the end gives the shape of `moved`. */
static bool is_channels_last(const StoredTensor *moved, const StoredTensor *logical) {
    if (logical->rank < 3 || same_shape(moved, logical)) return false;
    StoredTensor expected = *logical;
    for (int axis = 2; axis < logical->rank; axis++)
        expected.shape[axis - 1] = logical->shape[axis];
    expected.shape[logical->rank - 1] = logical->shape[1];
    return same_shape(moved, &expected);
}

nncc_status check_stored_tensor(const StoredTensor *tensor, const char *path,
                                const nncc_argument *argument) {
    const StoredTensor declared = stored_tensor_like(argument);
    if (tensor->dtype == declared.dtype && same_shape(tensor, &declared)) return NNCC_OK;
    const char *hint = "";
    if (is_channels_last(tensor, &declared))
        hint = "\nthe file's shape looks channels-last; files hold logical shapes, with the "
               "channels on axis 1, whatever the declared layout";
    else if (is_channels_last(&declared, tensor))
        hint = "\nthe declared shape looks channels-last; declare the channels on axis 1, and ask "
               "for that memory order with { layout = \"channels_last\" }";
    return set_error(NNCC_ERROR_ARGUMENT, "tensor '%s' is %s in '%s', but is declared %s%s",
                     tensor->name, describe(tensor).text, path, describe(&declared).text, hint);
}

/* A copy of a box of elements, in runs of `run` contiguous bytes. Steps count bytes. */
typedef struct {
    int rank;
    size_t run;
    size_t counts[STORED_RANK_LIMIT];
    size_t from_steps[STORED_RANK_LIMIT], to_steps[STORED_RANK_LIMIT];
} Transfer;

static void transfer_axis(const Transfer *transfer, int axis, const char *from, char *to) {
    if (axis == transfer->rank) {
        memcpy(to, from, transfer->run);
        return;
    }
    for (size_t i = 0; i < transfer->counts[axis]; i++)
        transfer_axis(transfer, axis + 1, from + i * transfer->from_steps[axis],
                      to + i * transfer->to_steps[axis]);
}

static void move(const nncc_argument *argument, bool to_strided, const void *from, void *to) {
    const size_t element_size = stored_dtypes[argument->dtype].size;
    Transfer transfer = {.rank = argument->rank, .run = element_size};
    size_t dense_step = element_size;
    for (int axis = argument->rank - 1; axis >= 0; axis--) {
        const size_t count = (size_t)argument->shape[axis];
        const size_t step = (size_t)argument->strides[axis] * element_size;
        if (count == 0) return;
        if (axis == transfer.rank - 1 && (count == 1 || step == dense_step)) {
            transfer.rank--;
            transfer.run *= count;
        }
        transfer.counts[axis] = to_strided && step == 0 ? 1 : count;
        transfer.from_steps[axis] = to_strided ? dense_step : step;
        transfer.to_steps[axis] = to_strided ? step : dense_step;
        dense_step *= count;
    }
    transfer_axis(&transfer, 0, from, to);
}

void dense_to_strided(const nncc_argument *argument, const void *dense, void *strided) {
    move(argument, true, dense, strided);
}

void strided_to_dense(const nncc_argument *argument, const void *strided, void *dense) {
    move(argument, false, strided, dense);
}
