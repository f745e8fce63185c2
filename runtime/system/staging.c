#define _XOPEN_SOURCE 700 /* realpath */

#include "system/staging.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct StagedFile {
    struct StagedFile *next;
    char destination[PATH_MAX], temporary[PATH_MAX];
} StagedFile;

static atomic_bool cancelled;

void staging_cancel_all(void) { cancelled = true; }

/* The helpers return an errno value, or 0. */

static int write_span(int descriptor, Span span) {
    for (size_t done = 0; done < span.size;) {
        const ssize_t count = write(descriptor, (const char *)span.data + done, span.size - done);
        if (count < 0 && errno != EINTR) return errno;
        if (count > 0) done += (size_t)count;
    }
    return 0;
}

static int copy_rest(int descriptor, int source) {
    char buffer[1 << 16];
    int number = 0;
    for (ssize_t count; !number && (count = read(source, buffer, sizeof buffer));) {
        if (count < 0 && errno != EINTR) number = errno;
        if (count > 0) number = write_span(descriptor, (Span){buffer, (size_t)count});
    }
    return number;
}

/* The rest of the open file `source`; or if that is negative, the spans. */
typedef struct {
    int source;
    const Span *spans;
    size_t count;
} Content;

static int write_and_close(int descriptor, Content content) {
    int number = content.source < 0 ? 0 : copy_rest(descriptor, content.source);
    for (size_t i = 0; i < content.count && !number; i++)
        number = write_span(descriptor, content.spans[i]);
    return close(descriptor) && !number ? errno : number;
}

/* Not mkstemp: its files are private, and the umask cannot be read safely among threads. */
static int create_temporary(StagedFile *file, int *descriptor) {
    static atomic_uint serial;
    const char *slash = strrchr(file->destination, '/');
    const int folder_length = slash ? (int)(slash + 1 - file->destination) : 0;
    do {
        if (snprintf(file->temporary, PATH_MAX, "%.*s.nncc-%ld-%u.tmp", folder_length,
                     file->destination, (long)getpid(), serial++) >= PATH_MAX)
            return ENAMETOOLONG;
        *descriptor = open(file->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    } while (*descriptor < 0 && errno == EEXIST);
    return *descriptor < 0 ? errno : 0;
}

static int write_temporary(StagedFile *file, const char *path, Content content) {
    if (!realpath(path, file->destination)) {
        if (errno != ENOENT || !*path) return errno;
        if (snprintf(file->destination, PATH_MAX, "%s", path) >= PATH_MAX) return ENAMETOOLONG;
    }
    int descriptor = -1;
    int number = create_temporary(file, &descriptor);
    if (number) return number;
    number = write_and_close(descriptor, content);
    if (number) unlink(file->temporary);
    return number;
}

static int stage(Staging *staging, const char *path, Content content) {
    struct stat facts;
    if (stat(path, &facts) == 0 && !S_ISREG(facts.st_mode)) {
        const int descriptor = open(path, O_WRONLY | O_CLOEXEC);
        return descriptor < 0 ? errno : write_and_close(descriptor, content);
    }
    StagedFile *file = calloc(1, sizeof *file);
    const int number = file ? write_temporary(file, path, content) : ENOMEM;
    if (number) {
        free(file);
        return number;
    }
    StagedFile **end = &staging->files;
    while (*end) end = &(*end)->next;
    *end = file;
    return 0;
}

static nncc_status stage_content(Staging *staging, const char *path, Content content) {
    const int number = cancelled ? ECANCELED : stage(staging, path, content);
    return number ? set_system_error(NNCC_ERROR_SYSTEM, number, "write", path) : NNCC_OK;
}

nncc_status stage_spans(Staging *staging, const char *path, const Span *spans, size_t count) {
    return stage_content(staging, path, (Content){-1, spans, count});
}

nncc_status stage_bytes(Staging *staging, const char *path, const void *data, size_t size) {
    return stage_spans(staging, path, &(Span){data, size}, 1);
}

nncc_status stage_copy(Staging *staging, const char *path, const char *source) {
    const int descriptor = open(source, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return set_system_error(NNCC_ERROR_SYSTEM, errno, "read", source);
    const nncc_status status = stage_content(staging, path, (Content){.source = descriptor});
    close(descriptor);
    return status;
}

static void forget_first(Staging *staging) {
    StagedFile *file = staging->files;
    staging->files = file->next;
    free(file);
}

nncc_status staging_commit(Staging *staging) {
    if (cancelled && staging->files)
        return set_system_error(NNCC_ERROR_SYSTEM, ECANCELED, "write", staging->files->destination);
    for (; staging->files; forget_first(staging)) {
        const StagedFile *file = staging->files;
        if (rename(file->temporary, file->destination))
            return set_system_error(NNCC_ERROR_SYSTEM, errno, "write", file->destination);
    }
    return NNCC_OK;
}

void staging_discard(Staging *staging) {
    for (; staging->files; forget_first(staging)) unlink(staging->files->temporary);
}

nncc_status write_spans(const char *path, const Span *spans, size_t count) {
    Staging staging = {0};
    nncc_status status = stage_spans(&staging, path, spans, count);
    if (!status) status = staging_commit(&staging);
    staging_discard(&staging);
    return status;
}

nncc_status write_file(const char *path, const void *data, size_t size) {
    return write_spans(path, &(Span){data, size}, 1);
}
