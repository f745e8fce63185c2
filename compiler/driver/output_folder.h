/* The folder that -o names. */
#ifndef NNCC_DRIVER_OUTPUT_FOLDER_H
#define NNCC_DRIVER_OUTPUT_FOLDER_H

#include "base/context.h"

/* Makes it and its parents. Those that are new go again if they are empty as the context closes. */
void make_output_folder(Context *context, const char *path);

#endif
