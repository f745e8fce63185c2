/* A folder for a unit test's files, removed when the test ends. */
#ifndef NNCC_TESTS_SCRATCH_H
#define NNCC_TESTS_SCRATCH_H

#include <dirent.h>

#include "base/text.h"
#include "system/files.h"
#include "system/staging.h"
#include "tap.h"
#include "toolchain/compile.h"

/* For strings that last the whole test. */
static Context scratch;

static inline void scratch_close(void) { context_close(&scratch); }

static inline void scratch_escape(void *unused) {
    (void)unused;
    bail_out(scratch.diagnostic.message);
}

static inline const char *scratch_path(const char *name) {
    static const char *folder;
    if (!folder) {
        scratch.escape = scratch_escape;
        atexit(scratch_close);
        folder = scratch_folder(&scratch);
    }
    return format(&scratch, "%s/%s", folder, name);
}

/* For preparation: ends the test if `status` is a failure. */
static inline void must(nncc_status status) {
    if (status) bail_out(last_error());
}

/* These return the path. */
static inline const char *put_folder(const char *name) {
    must(make_folders(scratch_path(name)));
    return scratch_path(name);
}

static inline const char *put_bytes(const char *name, const void *data, size_t size) {
    must(write_file(scratch_path(name), data, size));
    return scratch_path(name);
}

static inline const char *put_text(const char *name, const char *text) {
    return put_bytes(name, text, strlen(text));
}

static inline Bytes contents_of(const char *path) {
    Bytes bytes;
    must(read_file(path, &bytes));
    defer(&scratch, free, bytes.data);
    return bytes;
}

static inline int count_entries(const char *path) {
    DIR *folder = opendir(path);
    int count = 0;
    while (folder && readdir(folder)) count++;
    if (folder) closedir(folder);
    return count - 2; /* . and .. */
}

/* Checks that a runtime function returned `expected`, with `part` in its message. */
static inline void fails_with(nncc_status status, nncc_status expected, const char *part) {
    is_integer(status, expected, "refused: %s", part);
    contains(last_error(), part, "and says so");
}

#endif
