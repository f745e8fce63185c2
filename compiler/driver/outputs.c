#include "driver/outputs.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "system/files.h"

const char *path_in(Context *context, const char *folder, const char *file) {
    if (same_text(folder, ".")) return file;
    return format(context, "%s%s%s", folder, ends_with(folder, "/") ? "" : "/", file);
}

/* Only an empty folder goes, so this undoes nothing once the outputs are in place. */
static void remove_if_empty(void *path) { rmdir(path); }

void make_output_folder(Context *context, const char *path) {
    for (size_t length = 1; length <= strlen(path); length++) {
        if (path[length] && path[length] != '/') continue;
        char *folder = format(context, "%.*s", (int)length, path);
        if (access(folder, F_OK)) defer(context, remove_if_empty, folder);
    }
    check_status(context, NOWHERE, make_folders(path));
}

bool is_same_file(const char *path, const char *other) {
    struct stat a, b;
    return !stat(path, &a) && S_ISREG(a.st_mode) && !stat(other, &b) && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

void protect_sources(Context *context, Strings sources, const char *output, const char *remedy) {
    EACH (source, sources)
        if (is_same_file(output, *source))
            fail(context, (Location){*source, 0},
                 "the file was read, and an output would replace it; choose another %s", remedy);
}

bool holds_data(const char *output) {
    struct stat facts;
    return !stat(output, &facts) && S_ISREG(facts.st_mode) && facts.st_size > 0;
}

typedef struct {
    const char *path;
    const Safetensors *file;
} Opening;

static void open_tensor_file(Context *context, void *argument) {
    Opening *opening = argument;
    opening->file = load_tensors(context, NOWHERE, opening->path);
}

const Safetensors *find_tensor_file(Context *context, const char *path) {
    Opening opening = {.path = path};
    return attempt(context, open_tensor_file, &opening) == SUCCESS ? opening.file : NULL;
}

void refuse_to_replace(Context *context, const char *output, const char *cause,
                       const char *remedy) {
    fail(context, (Location){output, 0},
         "an output would replace this file, %s; choose another %s, or pass --force", cause,
         remedy);
}
