#include "emit/c_text.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/arithmetic.h"

const char *c_number(Context *context, Number value, Dtype dtype) {
    if (!is_float(dtype)) {
        if (value.whole == INT64_MIN) return "INT64_MIN";
        return value.whole == INT32_MIN ? "INT32_MIN" : format(context, "%" PRId64, value.whole);
    }
    if (isnan(value.real)) return "NAN";
    if (isinf(value.real)) return value.real < 0 ? "-INFINITY" : "INFINITY";
    const char *digits = format_real(context, value.real, dtype != F64);
    return format(context, "%s%s%s", digits, strpbrk(digits, ".e") ? "" : ".0",
                  dtype == F64 ? "" : "f");
}

const char *c_comment(Context *context, const char *text) {
    char *safe = format(context, "%s", text);
    for (char *c = safe; *c; c++) /* no comment marks, trigraphs, splices or invisible characters */
        if (!isprint((unsigned char)*c) || strchr("*?\\", *c)) *c = '_';
    return safe;
}

static bool is_word(char c) { return isalnum((unsigned char)c) || c == '_'; }

/* Past the comment or the literal that starts at `at`, or else past one character. */
static const char *skip_token(const char *at) {
    if (at[0] == '/' && at[1] == '*') {
        const char *end = strstr(at + 2, "*/");
        return end ? end + 2 : at + strlen(at);
    }
    if (*at != '"' && *at != '\'') return at + 1;
    const char quote = *at++;
    for (; *at && *at != quote && *at != '\n'; at++) at += *at == '\\' && at[1];
    return at + (*at == quote);
}

const char *next_identifier(const char *code, size_t *length) {
    while (*code) {
        const char *start = code;
        while (is_word(*code)) code++;
        *length = (size_t)(code - start);
        if (*length && !isdigit((unsigned char)*start)) return start;
        if (!*length) code = skip_token(code);
    }
    return NULL;
}

const char *rename_prefix(Context *context, const char *code, const char *from, const char *to) {
    Text text = {.context = context};
    const size_t prefix = strlen(from);
    size_t length = 0;
    for (const char *at = code; (at = next_identifier(at, &length)); at += length) {
        if (!starts_with(at, from) || (length > prefix && at[prefix] != '_')) continue;
        append_bytes(&text, code, (size_t)(at - code));
        append_bytes(&text, to, strlen(to));
        code = at + prefix;
    }
    append_bytes(&text, code, strlen(code));
    return text_string(&text);
}

const char *significant_text(Context *context, const char *code) {
    char *text = allocate(context, strlen(code) + 1, 1), *next = text;
    for (const char *end; *code; code = end) {
        end = skip_token(code);
        if (isspace((unsigned char)*code) || starts_with(code, "/*")) continue;
        while (code < end) *next++ = *code++;
    }
    return text;
}

enum { INDENT = 4, WIDTH = 100 };

/* Just past the last comma within `room`, or else the first, or else the end. */
static const char *find_break(const char *start, const char *end, int room) {
    const char *stop = end;
    for (const char *at = start; at < end && (stop == end || at - start < room);
         at = skip_token(at))
        if (starts_with(at, ", ")) stop = at + 1;
    return stop;
}

static void append_line(Text *text, int indent, const char *start, const char *end) {
    const bool breakable = *start != '#';
    for (int extra = 0; start < end; extra = 2 * INDENT) {
        const int room = WIDTH - indent - extra;
        const char *stop = breakable && end - start > room ? find_break(start, end, room) : end;
        append(text, "%*s%.*s%s", indent + extra, "", (int)(stop - start), start,
               stop < end ? "\n" : "");
        start = stop + 1;
    }
    append_bytes(text, "\n", 1);
}

const char *lay_out(Context *context, const char *code) {
    Text text = {.context = context};
    int depth = 0, parentheses = 0;
    const char *scanned = code; /* which runs ahead through a comment of several lines */
    bool after_blank = true, unfinished = false, is_spliced = false;
    for (const char *end = code; *code; code = end + (*end != 0)) {
        end = code + strcspn(code, "\n");
        const char *start = code + strspn(code, " ");
        const bool in_comment = scanned > code;
        int indent = (depth - (*start == '}') + (parentheses > 0 || unfinished)) * INDENT;
        if (in_comment) indent = depth * INDENT + 1;
        if (start < end || !after_blank)
            append_line(&text, *start == '#' ? 0 : (int)larger(indent, 0), start, end);
        after_blank = start == end;
        const bool is_directive = *start == '#' || is_spliced;
        is_spliced = start < end && end[-1] == '\\';
        char last = ';';
        for (scanned = in_comment ? scanned : start; scanned < end; scanned = skip_token(scanned)) {
            if (is_directive) continue;
            depth += (*scanned == '{') - (*scanned == '}');
            parentheses += (*scanned == '(') - (*scanned == ')');
            if (*scanned != ' ' && !starts_with(scanned, "/*")) last = *scanned;
        }
        unfinished = !strchr(";{},:", last);
    }
    return text_string(&text);
}
