/* A kernel's arguments: their names, their memory, and the nodes that read and write them. */
#ifndef NNCC_OPS_ARGUMENT_H
#define NNCC_OPS_ARGUMENT_H

#include "ops/call.h"

/* These read the options `layout` and `strides` of the call. */
Node *declare_input(const Call *call, const char *name, Role role, Dtype dtype, Shape shape);
void declare_output(const Call *call, const char *name, Node *value);

void declare_update(const Call *call, const Node *target, Node *value);
/* Refuses a name that another layer of the kernel has. */
void claim_layer_name(const Call *call, const char *name);

/* Ends a kernel's arguments with a scalar for each named size that it uses: first those in its
 * declarations, in their order. */
void declare_sizes(const Call *call);

#endif
