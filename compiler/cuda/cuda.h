/* The CUDA back end. */
#ifndef NNCC_CUDA_CUDA_H
#define NNCC_CUDA_CUDA_H

#include "cuda/launch.h"
#include "emit/library.h"

/* Examples, with spaces between: `find_cuda_targets` takes others too. */
extern const char cuda_target_names[];

/* Takes `sm_N` for N from 75, or several with commas between. The newest comes first, and any other
 * name gives none. */
Targets find_cuda_targets(Context *context, const char *name);
/* Which of them a library uses on a GPU of this architecture; or -1 if all are newer. */
int member_for(Targets targets, int architecture);

/* Fails if a kernel's name, after the prefix, is one that C cannot have. */
LibrarySource generate_cuda_library(Context *context, const Library *library);

#endif
