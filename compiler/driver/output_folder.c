#include "driver/output_folder.h"

#include <string.h>
#include <unistd.h>

#include "base/system.h"
#include "system/files.h"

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
