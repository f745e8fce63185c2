#include "cache/snapshot.h"

#include <stdlib.h>
#include <string.h>

#include "system/forks.h"

nncc_status snapshot_add(Snapshot *snapshot, const char *path, Digest contents) {
    const size_t size = strlen(path) + 1;
    SnapshotFile *file = malloc(sizeof *file + size);
    if (!file) return set_memory_error();
    file->next = snapshot->files;
    file->contents = contents;
    memcpy(file->path, path, size);
    snapshot->files = file;
    return NNCC_OK;
}

static const SnapshotFile *find_file(const Snapshot *snapshot, const char *path) {
    const SnapshotFile *file = snapshot->files;
    while (file && strcmp(file->path, path) != 0) file = file->next;
    return file;
}

static const SnapshotFile *find_changed(const Snapshot *earlier, const Snapshot *later) {
    for (const SnapshotFile *file = later->files; file; file = file->next) {
        const SnapshotFile *known = find_file(earlier, file->path);
        if (known && !same_digest(known->contents, file->contents)) return file;
    }
    return NULL;
}

static void move_new_files(Snapshot *to, Snapshot *from) {
    for (SnapshotFile **link = &from->files; *link;) {
        SnapshotFile *file = *link;
        if (find_file(to, file->path)) {
            link = &file->next;
        } else {
            *link = file->next;
            file->next = to->files;
            to->files = file;
        }
    }
}

nncc_status snapshot_merge(Snapshot *shared, Snapshot *other) {
    lock_runtime();
    const SnapshotFile *changed = find_changed(shared, other);
    if (!changed) move_new_files(shared, other);
    unlock_runtime();
    if (!changed) return NNCC_OK;
    return set_error(NNCC_ERROR_COMPILE,
                     "'%s' has changed since this JIT gave its earlier kernels; open another JIT "
                     "to use the new file, or put the old one back",
                     changed->path);
}

void snapshot_clear(Snapshot *snapshot) {
    for (SnapshotFile *file = snapshot->files, *next; file; file = next) {
        next = file->next;
        free(file);
    }
    snapshot->files = NULL;
}
