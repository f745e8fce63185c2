/* Modules, as the rest of the runtime opens them. */
#ifndef NNCC_MODULE_H
#define NNCC_MODULE_H

#include "nncc/runtime.h"

/* As `nncc_module_open`, keeping what NVRTC compiles in the folder `cache`, unless that is null. */
nncc_status module_open(const char *path, const char *cache, nncc_module **module);

#endif
