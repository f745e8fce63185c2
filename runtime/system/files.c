#define _XOPEN_SOURCE 700 /* nftw, realpath */

#include "system/files.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static nncc_status unreadable(int number, const char *path) {
    const bool wrong_path = number == ENOENT || number == ENOTDIR || number == EISDIR ||
                            number == EACCES || number == ELOOP || number == ENAMETOOLONG;
    return set_system_error(wrong_path ? NNCC_ERROR_ARGUMENT : NNCC_ERROR_SYSTEM, number, "read",
                            path);
}

/* Returns an errno value. The spare bytes let a regular file's end be seen without growing. */
static int read_to_end(int descriptor, Bytes *bytes) {
    struct stat facts;
    if (fstat(descriptor, &facts)) return errno;
    size_t capacity = (S_ISREG(facts.st_mode) ? (size_t)facts.st_size : 0) + 4096;
    for (;; capacity *= 2) {
        char *moved = realloc(bytes->data, capacity + 1);
        if (!moved) return ENOMEM;
        bytes->data = moved;
        while (bytes->size < capacity) {
            const ssize_t count = read(descriptor, moved + bytes->size, capacity - bytes->size);
            if (count < 0 && errno != EINTR) return errno;
            if (count > 0) bytes->size += (size_t)count;
            if (count == 0) {
                moved[bytes->size] = 0;
                return 0;
            }
        }
    }
}

nncc_status read_descriptor(int descriptor, const char *name, Bytes *bytes) {
    *bytes = (Bytes){0};
    const int number = read_to_end(descriptor, bytes);
    if (!number) return NNCC_OK;
    free(bytes->data);
    *bytes = (Bytes){0};
    return unreadable(number, name);
}

nncc_status read_file(const char *path, Bytes *bytes) {
    *bytes = (Bytes){0};
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return unreadable(errno, path);
    const nncc_status status = read_descriptor(descriptor, path, bytes);
    close(descriptor);
    return status;
}

static nncc_status make_folder(const char *path, mode_t mode) {
    if (mkdir(path, mode) == 0) return NNCC_OK;
    const int number = errno;
    struct stat facts;
    if (stat(path, &facts) == 0 && S_ISDIR(facts.st_mode)) return NNCC_OK;
    return set_system_error(NNCC_ERROR_SYSTEM, number == EEXIST ? ENOTDIR : number,
                            "make the folder", path);
}

static nncc_status make_each_folder(const char *path, mode_t mode) {
    char *parent = strdup(path);
    if (!parent) return set_memory_error();
    nncc_status status = NNCC_OK;
    for (char *end = parent; *end && !status; end++) {
        if (*end != '/' || end == parent) continue;
        *end = 0;
        status = make_folder(parent, mode);
        *end = '/';
    }
    free(parent);
    return status ? status : make_folder(path, mode);
}

nncc_status make_folders(const char *path) { return make_each_folder(path, 0777); }

nncc_status make_private_folders(const char *path) { return make_each_folder(path, 0700); }

nncc_status temporary_folder_open(char **path) {
    const char *parent = getenv("TMPDIR");
    if (!parent || !*parent) parent = "/tmp";
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/nncc-XXXXXX", parent);
    const bool made = mkdtemp(pattern);
    *path = made ? realpath(pattern, NULL) : NULL;
    if (*path) return NNCC_OK;
    const int number = errno;
    if (made) rmdir(pattern);
    return set_system_error(NNCC_ERROR_SYSTEM, number, "make a temporary folder in", parent);
}

static int remove_entry(const char *path, const struct stat *facts, int type, struct FTW *walk) {
    (void)facts, (void)type, (void)walk;
    remove(path);
    return 0;
}

void remove_tree(const char *path) {
    enum { OPEN_FOLDER_LIMIT = 8 };
    nftw(path, remove_entry, OPEN_FOLDER_LIMIT, FTW_DEPTH | FTW_PHYS);
}

void temporary_folder_close(char *path) {
    if (path) remove_tree(path);
    free(path);
}
