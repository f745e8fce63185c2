/* The runtime's system layer, failing as the compiler does. */
#ifndef NNCC_BASE_SYSTEM_H
#define NNCC_BASE_SYSTEM_H

#include "base/text.h"
#include "system/safetensors.h"

/* Fails at `location` with the layer's own message unless `status` is NNCC_OK. */
void check_status(Context *context, Location location, nncc_status status);

Text load_file(Context *context, Location location, const char *path);
/* Closed with the context. */
const Safetensors *load_tensors(Context *context, Location location, const char *path);

typedef LIST(StoredTensor) StoredTensors;

/* All but those of a type or a rank that nncc lacks. */
StoredTensors supported_tensors(Context *context, const Safetensors *file);

/* What has not been committed is removed with the context. */
Staging *start_staging(Context *context);

#endif
