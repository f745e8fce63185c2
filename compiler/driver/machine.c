#include "driver/machine.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "system/files.h"

/* The value on the first line of /proc/cpuinfo that has `name`, or null. */
static const char *find_field(Context *context, const char *lines, const char *name) {
    for (const char *line = lines; *line; line += strspn(line, "\n")) {
        const char *colon = starts_with(line, name) ? line + strlen(name) : "";
        colon += strspn(colon, " \t");
        if (*colon == ':') {
            const char *value = colon + 1 + strspn(colon + 1, " \t");
            return format(context, "%.*s", (int)strcspn(value, "\n"), value);
        }
        line += strcspn(line, "\n");
    }
    return NULL;
}

/* Virtual machines give many generations one name, and Arm processors have none; the numbers
 * tell them apart. */
static const char *describe_processor(Context *context) {
    Bytes info;
    if (read_file("/proc/cpuinfo", &info)) return "";
    defer(context, free, info.data);
    const char *name = find_field(context, info.data, "model name");
    const char *family = find_field(context, info.data, "cpu family");
    const char *model = find_field(context, info.data, "model");
    if (!family) family = find_field(context, info.data, "CPU implementer");
    if (!model) model = find_field(context, info.data, "CPU part");
    if (!name) name = "CPU";
    return family && model ? format(context, "%s (%s/%s)", name, family, model) : name;
}

const char *name_machine(Context *context, const Device *device) {
    char *name = format(context, "%s", device ? device->name : describe_processor(context));
    for (char *next = name; *next; next++)
        if ((unsigned char)*next < ' ' || strchr("|#", *next)) *next = ' ';
    const Strings words = split_words(context, name);
    return words.count ? join(context, words, " ") : "unknown";
}
