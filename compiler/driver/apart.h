/* Work whose memory and resources are released as soon as it ends. */
#ifndef NNCC_DRIVER_APART_H
#define NNCC_DRIVER_APART_H

#include "graph/node.h"

typedef void Work(Context *inner, void *argument);

/* Runs `work` in a context of its own, and closes that. The diagnostic lives in `context`. */
Diagnostic attempt_apart(Context *context, Work *work, void *argument);
/* The same, but a failure passes to `context`. */
void work_apart(Context *context, Work *work, void *argument);

/* `graph`, such that the nodes which are added to it end with `inner`. Until then, the original
 * must not be used. */
Graph *borrow_graph(Context *inner, Graph *graph);

#endif
