/* The targets, and all that the command knows of their back ends. */
#ifndef NNCC_DRIVER_BACKEND_H
#define NNCC_DRIVER_BACKEND_H

#include "emit/library.h"
#include "system/device.h"

typedef struct {
    const char *target_names; /* with spaces between */
    /* Null if the name is not one of its own. */
    const Target *(*find_target)(Context *context, const char *name);
    /* An observed library will run here. So for a list of targets, this replaces its plans with
     * those of the member that this machine picks, whose steps the observer will be told of. */
    LibrarySource (*generate)(Context *context, const Target *target, const Library *library);
    /* That the C source is for; null where any will do. */
    const char *(*architecture)(const Target *target);
    /* Fails unless this machine can run the target. Returns null where that is the CPU's job. */
    const Device *(*find_device)(Context *context, const Target *target);
} Backend;

/* Null if no back end has such a target. */
const Backend *find_backend(Context *context, const char *target_name);

/* The evaluator, which has no back end. */
#define REFERENCE_TARGET "reference"

/* Of the targets that generate code. */
Strings target_names(Context *context);
/* Fails unless it is one of those, or a list of them. */
const Target *choose_target(Context *context, const char *name);

#endif
