/* The safetensors format: a little-endian 64-bit length, a JSON header of that length which gives
 * each tensor's dtype, shape and byte range, and then the tensors' bytes with no gap or overlap. */
#ifndef NNCC_SYSTEM_SAFETENSORS_H
#define NNCC_SYSTEM_SAFETENSORS_H

#include "system/staging.h"
#include "system/tensor.h"

typedef struct Safetensors Safetensors;

/* Reads and checks the whole file. `*file` is null on failure. */
nncc_status safetensors_open(const char *path, Safetensors **file);
/* Ends the life of the file's names and tensors. `file` may be null. */
void safetensors_close(Safetensors *file);

const char *safetensors_path(const Safetensors *file);
size_t safetensors_count(const Safetensors *file);
/* The names are sorted. */
const char *safetensors_name(const Safetensors *file, size_t index);
bool safetensors_has(const Safetensors *file, const char *name);
bool safetensors_has_metadata(const Safetensors *file);
/* What `stage_signed_safetensors` recorded, or null. */
const char *safetensors_signature(const Safetensors *file);

/* Fails if the tensor is missing, or has a dtype or a rank that nncc lacks. */
nncc_status safetensors_get(const Safetensors *file, const char *name, StoredTensor *tensor);
/* Checks the argument's tensor, and copies it into `strided`, of `argument->size` bytes. */
nncc_status safetensors_load(const Safetensors *file, const nncc_argument *argument, void *strided);

/* Stages a file that holds `tensors`, each aligned to its element. */
nncc_status stage_safetensors(Staging *staging, const char *path, const StoredTensor *tensors,
                              size_t count);
/* The same, with `signature` in its metadata, to show later what wrote it. */
nncc_status stage_signed_safetensors(Staging *staging, const char *path, const char *signature,
                                     const StoredTensor *tensors, size_t count);
/* Stages `file` with `tensors` added, or in place of those of their names. Its metadata and its
 * other tensors stay, whatever their types. */
nncc_status stage_updated_safetensors(Staging *staging, const char *path, const Safetensors *file,
                                      const StoredTensor *tensors, size_t count);

#endif
