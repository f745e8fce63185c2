/* The CPU back end. */
#ifndef NNCC_CPU_CPU_H
#define NNCC_CPU_CPU_H

#include "emit/library.h"

/* With spaces between; `native` is one of them. */
extern const char cpu_target_names[];

/* Null if there is none. `native` gives the best that this processor has. */
const Target *find_cpu_target(const char *name);
bool cpu_target_runs_here(const Target *target);
bool cpu_target_is_x86_64(const Target *target);

/* Fails if a kernel's name, after the prefix, is one that C cannot have. */
LibrarySource generate_cpu_library(Context *context, const Target *target, const Library *library);

#endif
