#include "onnx/lua_text.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

const char *lua_string(Context *context, const char *text) {
    Text quoted = {.context = context};
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++) {
        const bool prints = *byte >= ' ' && *byte <= '~';
        append(&quoted, !prints ? "\\x%02X" : strchr("\"\\", *byte) ? "\\%c" : "%c", *byte);
    }
    return format(context, "\"%s\"", text_string(&quoted));
}

const char *lua_number(Context *context, Number value, Dtype dtype) {
    if (dtype == BOOL) return value.whole ? "true" : "false";
    if (!is_float(dtype))
        return value.whole == INT64_MIN   ? "math.mininteger"
               : value.whole == INT64_MAX ? "math.maxinteger"
                                          : format(context, "%" PRId64, value.whole);
    if (isnan(value.real)) return "0 / 0";
    if (isinf(value.real)) return value.real > 0 ? "math.huge" : "-math.huge";
    if (value.real == 0 && signbit(value.real)) return "-0.0";
    return format_real(context, value.real, dtype != F64);
}

const char *lua_single(Context *context, double value) {
    return lua_number(context, (Number){.real = value}, F32);
}

const char *lua_cast(Context *context, const char *tensor, Dtype dtype) {
    return format(context, "%s:cast(\"%s\")", tensor, dtypes[dtype].name);
}

const char *lua_list(Context *context, Strings items) {
    return items.count ? format(context, "{ %s }", join(context, items, ", ")) : "{}";
}

const char *plain_name(Context *context, const char *name, const char *others,
                       const char *fallback) {
    enum { LONGEST_NAME = 250 };
    Text plain = {.context = context};
    for (bool gap = false; *name && plain.length < LONGEST_NAME; name++) {
        const bool kept = isalnum((unsigned char)*name) || strchr(others, *name);
        if (kept && gap && plain.length) append_bytes(&plain, "_", 1);
        if (kept) append_bytes(&plain, name, 1);
        gap = !kept;
    }
    return plain.length ? plain.bytes : fallback;
}

const char *lua_field(Context *context, const char *name) {
    static const char keywords[] = "and break do else elseif end false for function goto if in "
                                   "local nil not or repeat return then true until while";
    const char *plain = plain_name(context, name, "", "value");
    const bool fits = !isdigit((unsigned char)*plain) && !has_word(keywords, plain);
    return fits ? plain : format(context, "_%s", plain);
}

const char *unique_name(Context *context, Names *taken, const char *name) {
    int *repeats = (int *)find_name(taken, name);
    const char *unique = name;
    while (find_name(taken, unique)) unique = format(context, "%s_%d", name, ++*repeats + 1);
    add_name(context, taken, unique, NEW(context, int));
    return unique;
}

/* The length of the next line: up to the last of the outermost commas that fit in `width`, or else
 * to the first comma. `text` starts outside any string. */
static size_t line_length(const char *text, size_t width) {
    size_t best = 0, at = 0;
    int depth = 0, best_depth = 0;
    for (bool quoted = false; text[at] && (at < width || !best); at++) {
        if (quoted && text[at] == '\\')
            at++;
        else if (text[at] == '"')
            quoted = !quoted;
        if (quoted) continue;
        depth += (strchr("({", text[at]) != NULL) - (strchr(")}", text[at]) != NULL);
        if (text[at] == ',' && (!best || depth <= best_depth)) {
            best = at + 1;
            best_depth = depth;
        }
    }
    return text[at] ? best : at;
}

void append_statement(Text *body, const char *statement) {
    enum { WIDTH = 100, INDENT = 2 };
    for (int indent = INDENT; *statement; indent = 2 * INDENT) {
        const size_t length = line_length(statement, (size_t)(WIDTH - indent));
        append(body, "%*s%.*s\n", indent, "", (int)length, statement);
        statement += length + strspn(statement + length, " ");
    }
}
