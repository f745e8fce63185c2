#include "system/path.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

Path path_printf(const char *form, ...) {
    Path path;
    va_list arguments;
    va_start(arguments, form);
    const int length = vsnprintf(path.text, sizeof path.text, form, arguments);
    va_end(arguments);
    if (length < 0 || length >= PATH_MAX) path.text[0] = 0;
    return path;
}

Path path_absolute(const char *path) {
    if (*path == '/') return path_printf("%s", path);
    while (path[0] == '.' && path[1] == '/') path += 2;
    char folder[PATH_MAX];
    return getcwd(folder, sizeof folder) ? path_printf("%s/%s", folder, path) : (Path){0};
}

static bool is_program(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && access(path, X_OK) == 0;
}

Path path_of_program(const char *program) {
    if (strchr(program, '/')) return is_program(program) ? path_absolute(program) : (Path){0};
    const char *folder = getenv("PATH");
    for (folder = folder ? folder : "/bin:/usr/bin";; folder++) {
        const int length = (int)strcspn(folder, ":");
        const Path path = path_printf("%.*s%s%s", length, folder, length ? "/" : "", program);
        if (is_program(path.text)) return path_absolute(path.text);
        folder += length;
        if (!*folder) return (Path){0};
    }
}
