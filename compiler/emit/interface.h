/* A kernel's public face, which is the same for every target: its declarations in the header, its
 * descriptor and its typed entry points. */
#ifndef NNCC_EMIT_INTERFACE_H
#define NNCC_EMIT_INTERFACE_H

#include "emit/library.h"
#include "emit/record.h"

/* `packed` starts with its id and the offset of its contents, which are aligned after that. */
enum { PACKED_HEADER = 16 };

/* The sizes that callers see, with the slack to align inside. */
KernelSizes public_sizes(const Plan *plan, int64_t scratch_per_thread);

/* Fills the record that the sections `header` and `entry_points` take for each of `kernels`. */
void describe_interface(Record *record, const Kernel *kernel, const char *name, KernelSizes sizes);
/* Fills what `header` takes besides. */
void describe_header(Record *record, const Library *library);
/* An argument's strides as its users see them, which may depend on sizes. */
Shape shown_strides(const Argument *argument);

#endif
