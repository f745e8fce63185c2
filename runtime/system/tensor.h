/* Tensors as files hold them, dense and row-major, and their way to and from a kernel's strides. */
#ifndef NNCC_SYSTEM_TENSOR_H
#define NNCC_SYSTEM_TENSOR_H

#include <stdbool.h>

#include "system/error.h"

enum { STORED_RANK_LIMIT = 8, STORED_DTYPE_COUNT = NNCC_BOOL + 1 };

typedef struct {
    const char *name;
    int32_t dtype, rank; /* NNCC_F32... */
    int64_t shape[STORED_RANK_LIMIT];
    const void *data; /* perhaps not aligned: read it with memcpy */
    size_t size;      /* in bytes */
} StoredTensor;

typedef struct {
    const char *name;      /* in a spec: "f32" */
    const char *file_name; /* in a safetensors file: "F32" */
    size_t size;
} StoredDtype;

/* Indexed by NNCC_F32... */
extern const StoredDtype stored_dtypes[STORED_DTYPE_COUNT];

/* A tensor with the argument's name, type and shape, and no data yet. */
StoredTensor stored_tensor_like(const nncc_argument *argument);

/* Fails unless `tensor`, from the file at `path`, has the argument's type and shape. */
nncc_status check_stored_tensor(const StoredTensor *tensor, const char *path,
                                const nncc_argument *argument);

/* `strided` has `argument->size` bytes, and its gaps are neither read nor written. Along an axis of
 * stride 0, `dense_to_strided` takes the first element. */
void dense_to_strided(const nncc_argument *argument, const void *dense, void *strided);
void strided_to_dense(const nncc_argument *argument, const void *strided, void *dense);

#endif
