/* Work whose memory and resources are released as soon as it ends. */
#ifndef NNCC_BASE_APART_H
#define NNCC_BASE_APART_H

#include "base/context.h"

typedef void Work(Context *inner, void *argument);

/* A context that can be closed before `context` is, and whose failures pass to that one. */
Context *open_inner(Context *context);

/* Runs `work` in a context of its own, and closes that. The diagnostic lives in `context`. */
Diagnostic attempt_apart(Context *context, Work *work, void *argument);
/* The same, but a failure passes to `context`. */
void work_apart(Context *context, Work *work, void *argument);

#endif
