/* Outputs that appear whole and together. Each is written beside its destination under a temporary
 * name, and `staging_commit` renames them all, so a failure before that changes nothing.
 *
 * A symbolic link is written through. A device or a pipe, such as /dev/stdout, cannot be replaced,
 * and is written at once. */
#ifndef NNCC_SYSTEM_STAGING_H
#define NNCC_SYSTEM_STAGING_H

#include "system/files.h"

/* Start one zeroed, and end it with `staging_discard` whatever has happened. */
typedef struct {
    struct StagedFile *files;
} Staging;

/* The destination's folder must exist. */
nncc_status stage_spans(Staging *staging, const char *path, const Span *spans, size_t count);
nncc_status stage_bytes(Staging *staging, const char *path, const void *data, size_t size);
nncc_status stage_copy(Staging *staging, const char *path, const char *source);

/* Renames in the order of staging. */
nncc_status staging_commit(Staging *staging);
/* Removes whatever has not been committed. */
void staging_discard(Staging *staging);

/* From now on nothing in this process is staged or committed, though a commit that has begun
 * finishes. A signal handler may call it. */
void staging_cancel_all(void);

/* Both stage and commit one file. */
nncc_status write_spans(const char *path, const Span *spans, size_t count);
nncc_status write_file(const char *path, const void *data, size_t size);

#endif
