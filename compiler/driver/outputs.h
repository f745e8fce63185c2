/* Where a command writes, and what it may replace there. */
#ifndef NNCC_DRIVER_OUTPUTS_H
#define NNCC_DRIVER_OUTPUTS_H

#include "base/system.h"

const char *path_in(Context *context, const char *folder, const char *file);

/* Makes it and its parents. Those that are new go again if they are empty as the context closes. */
void make_output_folder(Context *context, const char *path);

/* Whether both paths lead to one regular file. */
bool is_same_file(const char *path, const char *other);

/* Fails if `output` is one of the files that were read, by whatever path. `remedy` names the
 * options that move it. */
void protect_sources(Context *context, Strings sources, const char *output, const char *remedy);

/* Whether writing to `output` would destroy anything. It would not in an empty file or a pipe. */
bool holds_data(const char *output);
/* Null unless `path` is a whole safetensors file. */
const Safetensors *find_tensor_file(Context *context, const char *path);
/* Fails, and offers --force. `cause` says why `output` is not nncc's to replace. */
_Noreturn void refuse_to_replace(Context *context, const char *output, const char *cause,
                                 const char *remedy);

#endif
