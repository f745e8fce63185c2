/* The CPU back end. */
#ifndef NNCC_CPU_CPU_H
#define NNCC_CPU_CPU_H

#include "emit/library.h"

/* With spaces between; `native` is one of them. */
extern const char cpu_target_names[];

/* Null if there is none. `native` gives the best that this processor has. */
const Target *find_cpu_target(const char *name);
/* The same, but takes a list too, such as "avx2,generic", in any order: that gives its best member,
 * with the rest as fallbacks. Fails for a list that names a CPU target and cannot be built. */
const Target *find_cpu_targets(Context *context, const char *list);
/* Of the target itself, whatever its fallbacks do. */
bool cpu_target_runs_here(const Target *target);
/* "x86_64" or "aarch64"; null where any will do. */
const char *cpu_architecture(const Target *target);

/* Fails if a kernel's name, after the prefix, is one that C cannot have. */
LibrarySource generate_cpu_library(Context *context, const Target *target, const Library *library);

#endif
