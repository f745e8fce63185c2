/* The values that a kernel is given and that it gives back, apart from any layout in memory. */
#ifndef NNCC_TRIAL_TENSORS_H
#define NNCC_TRIAL_TENSORS_H

#include "driver/pipeline.h"

/* Dense and row-major, by the position of their arguments; null where there is none. */
typedef void **Tensors;

Tensors new_tensors(Context *context, const Kernel *kernel);

static inline bool is_read(const Argument *argument) { return argument->role != ROLE_OUTPUT; }

/* The argument as a kernel's descriptor would have it. */
nncc_argument describe_argument(const Argument *argument);
size_t dense_size(const Argument *argument);
int64_t count_not_finite(const Argument *argument, const void *dense);

/* Makes elements that share memory, under the argument's strides, equal. */
void respect_strides(Context *context, const Argument *argument, void *dense);

/* The last of the model's samples that has the argument, and its value there; null if none has.
 * The size of an instance has its own value. */
const Safetensors *find_sample(const Model *model, const Argument *argument);
void *find_tensor(Context *context, const Model *model, const Argument *argument);

#endif
