/* From generated source to a library, by the user's compilers and archiver. */
#ifndef NNCC_TOOLCHAIN_COMPILE_H
#define NNCC_TOOLCHAIN_COMPILE_H

#include "base/context.h"
#include "toolchain/system.h"

typedef enum { LIBRARY_STATIC, LIBRARY_SHARED } LibraryKind;

/* The absolute path of a new folder, which is removed when the context closes. */
const char *scratch_folder(Context *context);

/* The macros that CC defines under CFLAGS, for `defines_macro`. There are none if it cannot say,
 * and whatever is wrong with it then shows when it compiles. */
const char *compiler_macros(Context *context);

/* "libNAME.a", or the system's name for a shared library. Fails if it has no such thing. */
const char *library_file(Context *context, const System *system, const char *name,
                         LibraryKind kind);
/* The import library that is written beside that one, or null. */
const char *import_file(Context *context, const System *system, const char *name, LibraryKind kind);

/* Compiles NAME.c in `folder` to those files there, and returns the library's path. It may leave
 * NAME.o too. The source may `.incbin` files beside it. The library holds no date and no absolute
 * path. CC, CFLAGS and AR come from the environment, and CFLAGS follows nncc's own flags. Whatever
 * they hold, the library is machine code, whose arithmetic is the source's. */
const char *compile_library(Context *context, const System *system, const char *folder,
                            const char *name, LibraryKind kind);

/* Compiles NAME.cu in `folder` to NAME.fatbin there. NVCC comes from the environment. */
void compile_device_code(Context *context, const char *folder, const char *name, Strings flags);

#endif
