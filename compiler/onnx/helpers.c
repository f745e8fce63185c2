#include "onnx/helpers.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"

static bool calls(const char *text, const char *opening) {
    for (const char *at = strstr(text, opening); at; at = strstr(at + 1, opening))
        if (at == text || !(isalnum((unsigned char)at[-1]) || strchr("_.:", at[-1]))) return true;
    return false;
}

const char *lua_helpers_for(Context *context, const char *body) {
    static const unsigned char source[] = {
#include <helpers.lua.inc>
    };
    static const char keyword[] = "local function ";
    Strings paragraphs = {0};
    for (const char *start = format(context, "%s\n", source), *end; (end = strstr(start, "\n\n"));
         start = end + 2)
        PUSH(context, paragraphs, format(context, "%.*s\n\n", (int)(end - start), start));
    const char *needed = "";
    for (int i = paragraphs.count - 1; i >= 0; i--) {
        const char *name = strstr(paragraphs.items[i], keyword);
        if (!name) continue;
        name += strlen(keyword);
        const char *opening = format(context, "%.*s(", (int)strcspn(name, "("), name);
        if (calls(body, opening) || calls(needed, opening))
            needed = format(context, "%s%s", paragraphs.items[i], needed);
    }
    return needed;
}
