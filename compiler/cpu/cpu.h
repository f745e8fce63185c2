/* The CPU back end. */
#ifndef NNCC_CPU_CPU_H
#define NNCC_CPU_CPU_H

#include "emit/library.h"

/* With spaces between; `native` is one of them. */
extern const char cpu_target_names[];

/* Takes one name, or a list such as "avx2,generic" in any order. `native` is the best that this
 * processor has. Gives none if no name is a CPU's, and fails for a list that cannot be built. */
Targets find_cpu_targets(Context *context, const char *list);
bool cpu_target_runs_here(const Target *target);
/* Such as "x86_64"; null where any will do. */
const char *cpu_architecture(const Target *target);

/* Fails if a kernel's name, after the prefix, is one that C cannot have. */
LibrarySource generate_cpu_library(Context *context, const Library *library);

#endif
