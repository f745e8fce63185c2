/* Modules, as the rest of the runtime opens them. */
#ifndef NNCC_MODULE_H
#define NNCC_MODULE_H

#include "nncc/runtime.h"

/* As `nncc_module_open`, keeping what NVRTC compiles in the folder `cache`, unless that is null. */
nncc_status module_open(const char *path, const char *cache, nncc_module **module);
/* Null unless it has just one. The error then lists them, as those of the file `subject`. */
const nncc_kernel *module_only_kernel(const nncc_module *module, const char *subject);

#endif
