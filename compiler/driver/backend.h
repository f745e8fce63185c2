/* The targets, and all that the command knows of their back ends. */
#ifndef NNCC_DRIVER_BACKEND_H
#define NNCC_DRIVER_BACKEND_H

#include "emit/library.h"
#include "system/device.h"

typedef struct {
    const char *target_names; /* with spaces between */
    /* Takes a name or a list of them. Gives none if that is not one of its own. */
    Targets (*find_targets)(Context *context, const char *name);
    LibrarySource (*generate)(Context *context, const Library *library);
    /* Which of the targets a library picks on this machine, counted from 0; or -1 for none. */
    int (*running_member)(Targets targets);
    /* That the C source is for; null where any will do. */
    const char *(*architecture)(const Target *target);
    /* Fails unless this machine can run one of them. Returns null where that is the CPU's job. */
    const Device *(*find_device)(Context *context, Targets targets);
} Backend;

/* Null if no back end has such a target. */
const Backend *find_backend(Context *context, const char *target_name);

/* The evaluator, which has no back end. */
#define REFERENCE_TARGET "reference"

/* The best for whatever the C compiler builds for. */
#define CROSS_TARGET "cross"

/* As `compiler_macros`, but an interruption leaves no file behind. */
const char *ask_for_macros(Context *context);

/* Of the targets that generate code. */
Strings target_names(Context *context);
/* Fails unless it is one of those, or a list of them. */
Targets choose_targets(Context *context, const char *name);

#endif
