/* Users' names, as C and C++ can have them. */
#ifndef NNCC_EMIT_C_NAMES_H
#define NNCC_EMIT_C_NAMES_H

#include "emit/library.h"

/* The C name of each plan's kernel. Fails unless all that they export can be used side by side. */
Strings kernel_names(Context *context, const Library *library);
/* A distinct identifier for each argument, as near to its name as is safe. */
Strings parameter_names(Context *context, const Kernel *kernel);

#endif
