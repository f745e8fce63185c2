/* The cache's folder. Any of its files may be deleted at any time, and others there are left alone.
 *
 *   CHECKSUM.so                 a library
 *   PORTABLE-LOCAL.entry        for a key: which library, from which files
 *   PORTABLE-LOCAL.lock         held while that key is compiled
 *   PORTABLE-LOCAL.work-XXXXXX  the folder that nncc writes to meanwhile
 *   REQUEST-NVRTC.image         device code from NVRTC, with a lock of the same name */
#ifndef NNCC_CACHE_STORE_H
#define NNCC_CACHE_STORE_H

#include <sys/types.h>
#include <time.h>

#include "cache/digest.h"
#include "system/forks.h"
#include "system/path.h"

typedef struct {
    Path folder; /* absolute */
} Store;

/* `folder` is null for the default. Touches nothing. */
nncc_status store_locate(Store *store, const char *folder);
/* Makes the folder, for this user alone, unless it is there. */
nncc_status store_create(const Store *store);
/* Fails if another user could put code in the folder. */
nncc_status store_check_private(const Store *store);
/* The same for one of its files, which must be there. */
nncc_status check_private(const char *path);

Path store_path(const Store *store, const char *stem, const char *suffix);

typedef struct {
    Path path;
    UnsharedFile file; /* or a forked child would keep the lock after this process had died */
    mode_t folder_mode;
} Lock;

/* Waits for any other holder, whether a thread or a process. A lock dies with its process.
 * Returns NNCC_PENDING if the folder has been deleted. */
nncc_status store_lock(const Store *store, const char *key, Lock *lock);
/* False if the lock's file was deleted meanwhile, and so perhaps the holder's work too. */
bool store_unlock(const Store *store, Lock *lock);

enum { KEY_LENGTH = 2 * DIGEST_LENGTH + 1 };

typedef enum { STORED_LIBRARY, STORED_ENTRY, STORED_IMAGE, STORED_LOCK, STORED_WORK } StoredKind;

typedef struct {
    char name[KEY_LENGTH + sizeof ".work-XXXXXX"];
    StoredKind kind;
    uint64_t size;
    struct timespec used;
} StoredFile;

/* The caller frees `items`. */
typedef struct {
    StoredFile *items;
    size_t count;
} StoredFiles;

/* The files whose names begin with `prefix`, the most recently used first. */
nncc_status store_list(const Store *store, const char *prefix, StoredFiles *files);

/* Does nothing in a cache that is read-only. */
void store_mark_used(const char *path);

/* Removes the least recently used files until at most `limit` bytes are left, and whatever killed
 * compiles have left behind. Compiles that are under way go on. */
nncc_status store_trim(const Store *store, uint64_t limit);

#endif
