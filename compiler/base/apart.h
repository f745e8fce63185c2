/* Work whose memory and resources are released as soon as it ends. */
#ifndef NNCC_BASE_APART_H
#define NNCC_BASE_APART_H

#include "base/context.h"

typedef void Work(Context *inner, void *argument);

/* Runs `work` in a context of its own, and closes that. The diagnostic lives in `context`. */
Diagnostic attempt_apart(Context *context, Work *work, void *argument);
/* The same, but a failure passes to `context`. */
void work_apart(Context *context, Work *work, void *argument);

#endif
