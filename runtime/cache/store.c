#define _DEFAULT_SOURCE /* flock, realpath, S_ISVTX, ALLPERMS */

#include "cache/store.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "system/files.h"

/* The place */

static Path default_folder(void) {
    const char *chosen = getenv("NNCC_CACHE"), *caches = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    if (chosen && *chosen) return path_absolute(chosen);
    if (caches && *caches == '/') return path_printf("%s/nncc", caches);
    return home && *home == '/' ? path_printf("%s/.cache/nncc", home) : (Path){0};
}

nncc_status store_locate(Store *store, const char *folder) {
    store->folder = folder && *folder ? path_absolute(folder) : default_folder();
    if (*store->folder.text) return NNCC_OK;
    return set_error(NNCC_ERROR_SYSTEM, "there is no place for the cache; set NNCC_CACHE or HOME");
}

Path store_path(const Store *store, const char *stem, const char *suffix) {
    return path_printf("%s/%s%s", store->folder.text, stem, suffix);
}

static nncc_status unwritable(void) {
    return set_error(NNCC_ERROR_SYSTEM,
                     "%s; the cache needs a folder that it can write to, which NNCC_CACHE may name",
                     last_error());
}

nncc_status store_create(const Store *store) {
    return make_private_folders(store->folder.text) ? unwritable() : NNCC_OK;
}

/* Trust */

static nncc_status exposed(const char *path) {
    return set_error(NNCC_ERROR_SYSTEM,
                     "other users can write to '%s', so no code is loaded from there; close it to "
                     "them (chown, chmod go-w), or name another cache in NNCC_CACHE",
                     path);
}

nncc_status check_private(const char *path) {
    struct stat facts;
    if (stat(path, &facts)) return set_system_error(NNCC_ERROR_SYSTEM, errno, "read", path);
    const bool trusted_owner = facts.st_uid == geteuid() || facts.st_uid == 0;
    return trusted_owner && !(facts.st_mode & (S_IWGRP | S_IWOTH)) ? NNCC_OK : exposed(path);
}

/* Anyone can swap a folder whose parent is open to all, unless that is sticky, as /tmp is. */
nncc_status store_check_private(const Store *store) {
    char path[PATH_MAX];
    if (!realpath(store->folder.text, path))
        return set_system_error(NNCC_ERROR_SYSTEM, errno, "open the cache", store->folder.text);
    nncc_status status = check_private(path);
    for (char *slash; !status && (slash = strrchr(path, '/')) > path;) {
        *slash = 0;
        struct stat facts;
        if (stat(path, &facts) == 0 && (facts.st_mode & (S_IWOTH | S_ISVTX)) == S_IWOTH)
            status = exposed(path);
    }
    return status;
}

/* Locks */

/* Returns an errno value. A holder removes the file as it leaves, so whoever was waiting then has a
 * lock on a file that nobody else can find, and must start again. */
static int take_lock(Lock *lock, int manner) {
    for (;;) {
        int number = unshared_open(&lock->file, lock->path.text);
        if (number) return number;
        struct stat held, named;
        number = flock(lock->file.descriptor, manner) ? errno : 0;
        if (!number && fstat(lock->file.descriptor, &held) == 0 &&
            stat(lock->path.text, &named) == 0 && held.st_ino == named.st_ino)
            return 0;
        unshared_close(&lock->file);
        if (number && number != EINTR) return number;
    }
}

/* False if the file had gone already. */
static bool drop_lock(Lock *lock) {
    const bool was_there = unlink(lock->path.text) == 0;
    /* Closing is not enough while a new child has yet to close its copy. */
    flock(lock->file.descriptor, LOCK_UN);
    unshared_close(&lock->file);
    return was_there;
}

nncc_status store_lock(const Store *store, const char *key, Lock *lock) {
    struct stat folder;
    lock->folder_mode = stat(store->folder.text, &folder) ? 0700 : folder.st_mode & ALLPERMS;
    lock->path = store_path(store, key, ".lock");
    const int number = take_lock(lock, LOCK_EX);
    if (!number) return NNCC_OK;
    set_system_error(NNCC_ERROR_SYSTEM, number, "take a lock in", store->folder.text);
    return number == ENOENT ? NNCC_PENDING : unwritable();
}

/* nncc makes any folder that it is to write in, and so brings back a deleted cache with whatever
 * mode the umask allows. */
bool store_unlock(const Store *store, Lock *lock) {
    if (drop_lock(lock)) return true;
    chmod(store->folder.text, lock->folder_mode);
    return false;
}

/* Contents */

/* Sets the file's name and kind, unless the name is none of ours. */
static bool recognize(const char *name, StoredFile *file) {
    static const struct {
        size_t stem_length;
        const char *suffix;
        size_t random_length;
    } forms[] = {[STORED_LIBRARY] = {DIGEST_LENGTH, ".so", 0},
                 [STORED_ENTRY] = {KEY_LENGTH, ".entry", 0},
                 [STORED_IMAGE] = {KEY_LENGTH, ".image", 0},
                 [STORED_LOCK] = {KEY_LENGTH, ".lock", 0},
                 [STORED_WORK] = {KEY_LENGTH, ".work-", 6}};
    const size_t stem_length = strspn(name, "0123456789abcdef-"), length = strlen(name);
    for (StoredKind kind = STORED_LIBRARY; kind <= STORED_WORK; kind++) {
        const size_t suffix_length = strlen(forms[kind].suffix);
        if (stem_length != forms[kind].stem_length ||
            length != stem_length + suffix_length + forms[kind].random_length ||
            strncmp(name + stem_length, forms[kind].suffix, suffix_length) != 0)
            continue;
        memcpy(file->name, name, length + 1);
        file->kind = kind;
        return true;
    }
    return false;
}

static nncc_status read_folder(DIR *folder, const char *prefix, StoredFiles *files) {
    size_t capacity = 0;
    for (const struct dirent *found; (found = readdir(folder));) {
        StoredFile file;
        struct stat facts;
        if (strncmp(found->d_name, prefix, strlen(prefix)) != 0 ||
            !recognize(found->d_name, &file) || fstatat(dirfd(folder), file.name, &facts, 0))
            continue;
        file.size = (uint64_t)facts.st_size;
        file.used = facts.st_mtim;
        if (files->count == capacity) {
            capacity = 2 * capacity + 16;
            StoredFile *moved = realloc(files->items, capacity * sizeof file);
            if (!moved) return set_memory_error();
            files->items = moved;
        }
        files->items[files->count++] = file;
    }
    return NNCC_OK;
}

static int most_recent_first(const void *left, const void *right) {
    const struct timespec a = ((const StoredFile *)left)->used;
    const struct timespec b = ((const StoredFile *)right)->used;
    return is_later(b, a) - is_later(a, b);
}

nncc_status store_list(const Store *store, const char *prefix, StoredFiles *files) {
    *files = (StoredFiles){0};
    DIR *folder = opendir(store->folder.text);
    if (!folder && errno == ENOENT) return NNCC_OK;
    if (!folder) return set_system_error(NNCC_ERROR_SYSTEM, errno, "list", store->folder.text);
    const nncc_status status = read_folder(folder, prefix, files);
    closedir(folder);
    if (files->count) qsort(files->items, files->count, sizeof *files->items, most_recent_first);
    return status;
}

/* The time is given, since the file system's own moves in ticks and would tie. */
void store_mark_used(const char *path) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    utimensat(AT_FDCWD, path, (struct timespec[]){now, now}, 0);
}

static void remove_if_abandoned(const Store *store, const StoredFile *file) {
    Lock lock = {.path = path_printf("%s/%.*s.lock", store->folder.text, KEY_LENGTH, file->name)};
    if (take_lock(&lock, LOCK_EX | LOCK_NB)) return;
    if (file->kind == STORED_WORK) remove_tree(store_path(store, file->name, "").text);
    drop_lock(&lock);
}

nncc_status store_trim(const Store *store, uint64_t limit) {
    StoredFiles files;
    nncc_status status = store_list(store, "", &files);
    uint64_t total = 0;
    for (size_t i = 0; i < files.count; i++) {
        const StoredFile *file = &files.items[i];
        if (file->kind == STORED_LOCK || file->kind == STORED_WORK) {
            remove_if_abandoned(store, file);
            continue;
        }
        total += file->size;
        if (total < limit) continue;
        const Path path = store_path(store, file->name, "");
        if (unlink(path.text) && errno != ENOENT)
            status = set_system_error(NNCC_ERROR_SYSTEM, errno, "remove", path.text);
    }
    free(files.items);
    return status;
}
