/* Reading files, and making and removing folders. */
#ifndef NNCC_SYSTEM_FILES_H
#define NNCC_SYSTEM_FILES_H

#include <stdbool.h>
#include <time.h>

#include "system/error.h"

/* `data` is from malloc, and the caller frees it. A zero follows its last byte. */
typedef struct {
    char *data;
    size_t size;
} Bytes;

/* Bytes that another owns. */
typedef struct {
    const void *data;
    size_t size;
} Span;

/* Both read to the end, of a pipe too, and leave `bytes` zeroed on failure. */
nncc_status read_file(const char *path, Bytes *bytes);
nncc_status read_descriptor(int descriptor, const char *name, Bytes *bytes);

/* As `mkdir -p`. */
nncc_status make_folders(const char *path);
/* The same, but those that it makes are for this user alone. */
nncc_status make_private_folders(const char *path);
/* As `rm -rf`. */
void remove_tree(const char *path);

/* Makes a private folder under $TMPDIR or /tmp. `*path` is absolute, or null on failure. */
nncc_status temporary_folder_open(char **path);
/* Removes the folder with all that it holds, and frees `path`, which may be null. */
void temporary_folder_close(char *path);

/* For the dates of files. */
static inline bool is_later(struct timespec a, struct timespec b) {
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

#endif
