/* Where a command writes. */
#ifndef NNCC_DRIVER_OUTPUTS_H
#define NNCC_DRIVER_OUTPUTS_H

#include "base/context.h"

const char *path_in(Context *context, const char *folder, const char *file);

/* Makes it and its parents. Those that are new go again if they are empty as the context closes. */
void make_output_folder(Context *context, const char *path);

/* Fails if `output` is one of the files that were read, by whatever path. `remedy` names the
 * options that move it. */
void protect_sources(Context *context, Strings sources, const char *output, const char *remedy);

#endif
