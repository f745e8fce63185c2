/* Files as they were when they were read. A JIT keeps one for all its kernels, so that it never
 * serves some from before an edit and others from after it. */
#ifndef NNCC_CACHE_SNAPSHOT_H
#define NNCC_CACHE_SNAPSHOT_H

#include "cache/digest.h"

typedef struct SnapshotFile {
    struct SnapshotFile *next;
    Digest contents; /* of nothing, for a file that must not be there */
    char path[];
} SnapshotFile;

/* Start one zeroed. */
typedef struct {
    SnapshotFile *files;
} Snapshot;

nncc_status snapshot_add(Snapshot *snapshot, const char *path, Digest contents);
/* Moves into `shared` the files that it lacks. If the two differ about a file, this fails and moves
 * none. Threads may call it at once on one `shared`. */
nncc_status snapshot_merge(Snapshot *shared, Snapshot *other);
/* Frees all, and leaves the snapshot empty. */
void snapshot_clear(Snapshot *snapshot);

#endif
