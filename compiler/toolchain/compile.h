/* From generated source to a library, by the user's compilers and archiver. */
#ifndef NNCC_TOOLCHAIN_COMPILE_H
#define NNCC_TOOLCHAIN_COMPILE_H

#include "base/context.h"

typedef enum { LIBRARY_STATIC, LIBRARY_SHARED } LibraryKind;

/* The absolute path of a new folder, which is removed when the context closes. */
const char *scratch_folder(Context *context);

/* Compiles NAME.c in `folder` to libNAME.a or libNAME.so there, and returns that path. It may leave
 * NAME.o too. The source may `.incbin` files beside it. The library holds no date and no absolute
 * path. CC, CFLAGS and AR come from the environment, and CFLAGS follows `-std=c11 -O2 -fPIC`.
 * Whatever they hold, the library is machine code, whose arithmetic is the source's. */
const char *compile_library(Context *context, const char *folder, const char *name,
                            LibraryKind kind);

/* Compiles NAME.cu in `folder` to NAME.fatbin there. NVCC comes from the environment. */
void compile_device_code(Context *context, const char *folder, const char *name, Strings flags);

#endif
