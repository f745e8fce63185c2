#define _DEFAULT_SOURCE /* flock */

#include "tuner/tuning_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/system.h"
#include "driver/signals.h"

Tuning read_tuning_file(Context *context, const char *path) {
    if (access(path, F_OK)) return (Tuning){0};
    const Text text = load_file(context, NOWHERE, path);
    return parse_tuning(context, path, text.bytes, text.length);
}

static void close_descriptor(void *descriptor) { close(*(int *)descriptor); }

/* A tuning file has a header, so an empty one was only made to be locked. */
static void remove_if_empty(void *path) {
    struct stat facts;
    if (!lstat(path, &facts) && S_ISREG(facts.st_mode) && !facts.st_size) unlink(path);
}

/* Holds the lock until the context closes. Its last holder renamed a new file into place, so the
 * one that was waited for may no longer be the one at `path`. */
static void lock_file(Context *context, const char *path) {
    for (;;) {
        int *descriptor = NEW(context, int);
        *descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
        if (*descriptor >= 0) defer(context, close_descriptor, descriptor);
        struct stat locked = {0}, named = {0};
        if (*descriptor < 0 || flock(*descriptor, LOCK_EX) || fstat(*descriptor, &locked))
            check_status(context, NOWHERE,
                         set_system_error(NNCC_ERROR_SYSTEM, errno, "write", path));
        if (!stat(path, &named) && named.st_dev == locked.st_dev && named.st_ino == locked.st_ino)
            return;
        flock(*descriptor, LOCK_UN);
    }
}

typedef struct {
    const char *path;
    const Tuning *news;
} Merge;

static void merge(Context *context, void *argument) {
    const Merge *request = argument;
    const bool is_new = access(request->path, F_OK);
    lock_file(context, request->path);
    if (is_new) defer(context, remove_if_empty, (void *)request->path);
    Tuning tuning = read_tuning_file(context, request->path);
    EACH (entry, request->news->entries) put_entry(context, &tuning, *entry);
    const Text text = format_tuning(context, &tuning);
    check_status(context, NOWHERE, write_file(request->path, text.bytes, text.length));
}

void merge_into_tuning_file(Context *context, const char *path, const Tuning *news) {
    with_temporary_files(context, merge, &(Merge){path, news});
}
