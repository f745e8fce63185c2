/* Paths as values, which need no freeing. */
#ifndef NNCC_SYSTEM_PATH_H
#define NNCC_SYSTEM_PATH_H

#include <limits.h>

/* Where `require` looks last, after the folder that nncc is installed in. */
#define OWN_MODULES_FOLDER "/share/nncc/specs"

/* One that would be too long is empty instead, and so names no file. */
typedef struct {
    char text[PATH_MAX];
} Path;

__attribute__((format(printf, 1, 2))) Path path_printf(const char *form, ...);

/* Resolves no links. Empty if `path` is relative and the working folder is gone. */
Path path_absolute(const char *path);

/* The absolute path of what `execvp` would run, or an empty one. */
Path path_of_program(const char *program);

#endif
