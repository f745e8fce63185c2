/* The CUDA back end. */
#ifndef NNCC_CUDA_CUDA_H
#define NNCC_CUDA_CUDA_H

#include "cuda/launch.h"
#include "emit/library.h"

/* Examples, with spaces between: `find_cuda_target` takes others too. */
extern const char cuda_target_names[];

/* Takes `sm_N` for N from 75, or several with commas between. Null for any other name. */
const Target *find_cuda_target(Context *context, const char *name);

/* Fails if a kernel's name, after the prefix, is one that C cannot have. */
LibrarySource generate_cuda_library(Context *context, const Library *library);

#endif
