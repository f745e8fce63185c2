#include "cli/depfile.h"

#include <string.h>

static const char *escape_for_make(Context *context, const char *path) {
    if (strchr(path, '\n'))
        fail(context, NOWHERE, "a depfile cannot name '%s', which holds a line break",
             printable(context, path));
    Text text = {.context = context};
    for (const char *next = path; *next; next++) {
        if (strchr(" \t#:", *next)) {
            /* Backslashes are plain, except in a run that ends at a special character. */
            for (const char *back = next; back > path && back[-1] == '\\'; back--)
                append(&text, "\\");
            append(&text, "\\");
        }
        if (*next == '$') append(&text, "$");
        append_bytes(&text, next, 1);
    }
    return text_string(&text);
}

Text format_depfile(Context *context, Strings targets, Strings sources) {
    Text text = {.context = context};
    EACH (target, targets) append_item(&text, " ", "%s", escape_for_make(context, *target));
    append(&text, ":");
    EACH (source, sources) append(&text, " \\\n  %s", escape_for_make(context, *source));
    append(&text, "\n");
    EACH (source, sources) append(&text, "\n%s:\n", escape_for_make(context, *source));
    return text;
}
