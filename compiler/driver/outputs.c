#include "driver/outputs.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/system.h"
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

void protect_sources(Context *context, Strings sources, const char *output, const char *remedy) {
    struct stat old, read;
    if (stat(output, &old) || !S_ISREG(old.st_mode)) return;
    EACH (source, sources)
        if (!stat(*source, &read) && read.st_dev == old.st_dev && read.st_ino == old.st_ino)
            fail(context, (Location){*source, 0},
                 "the file was read, and an output would replace it; choose another %s", remedy);
}
