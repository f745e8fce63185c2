#include "emit/embedded.h"

#include "base/text.h"

const char *embedded_text(const char *path) {
    const EmbeddedFile *file = embedded_files;
    while (file->path && !same_text(file->path, path)) file++;
    return file->text;
}
