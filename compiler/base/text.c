#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"

static char *reserve(Text *text, size_t extra) {
    if (text->length + extra >= text->capacity) {
        const size_t capacity = text->length * 2 + extra + 1;
        char *moved = allocate(text->context, capacity, 1);
        if (text->length) memcpy(moved, text->bytes, text->length);
        text->bytes = moved;
        text->capacity = capacity;
    }
    char *end = text->bytes + text->length;
    text->length += extra;
    return end;
}

static void append_list(Text *text, const char *form, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    const size_t length = (size_t)vsnprintf(NULL, 0, form, again);
    va_end(again);
    vsnprintf(reserve(text, length), length + 1, form, arguments);
}

void append_bytes(Text *text, const void *bytes, size_t length) {
    if (length) memcpy(reserve(text, length), bytes, length);
}

void append(Text *text, const char *form, ...) {
    va_list arguments;
    va_start(arguments, form);
    append_list(text, form, arguments);
    va_end(arguments);
}

void append_item(Text *text, const char *separator, const char *form, ...) {
    if (text->length) append_bytes(text, separator, strlen(separator));
    va_list arguments;
    va_start(arguments, form);
    append_list(text, form, arguments);
    va_end(arguments);
}

const char *text_string(const Text *text) { return text->bytes ? text->bytes : ""; }

char *format_list(Context *context, const char *form, va_list arguments) {
    Text text = {.context = context};
    append_list(&text, form, arguments);
    return text.bytes;
}

char *format(Context *context, const char *form, ...) {
    va_list arguments;
    va_start(arguments, form);
    char *string = format_list(context, form, arguments);
    va_end(arguments);
    return string;
}

const char *format_real(Context *context, double value, bool single) {
    char digits[40];
    for (int precision = 6; precision <= 17; precision++) {
        snprintf(digits, sizeof digits, "%.*g", precision, value);
        if (single ? strtof(digits, NULL) == (float)value : strtod(digits, NULL) == value) break;
    }
    return format(context, "%s", digits);
}

const char *join_integers(Context *context, const int64_t *values, int count) {
    Text text = {.context = context};
    for (int i = 0; i < count; i++) append_item(&text, ", ", "%" PRId64, values[i]);
    return text_string(&text);
}

const char *format_integers(Context *context, const int64_t *values, int count) {
    return format(context, "[%s]", join_integers(context, values, count));
}

const char *printable(Context *context, const char *text) {
    Text safe = {.context = context};
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++)
        append(&safe, *byte < ' ' || *byte == 0x7F ? "\\x%02X" : "%c", *byte);
    return text_string(&safe);
}

const char *shell_word(Context *context, const char *text) {
    Text word = {.context = context};
    bool is_plain = *text;
    for (const char *c = printable(context, text); *c; c++) {
        is_plain &= isalnum((unsigned char)*c) || strchr("_-+.,:/=@", *c);
        append(&word, *c == '\'' ? "'\\%c'" : "%c", *c);
    }
    return is_plain ? word.bytes : format(context, "'%s'", text_string(&word));
}

static const char *change_case(Context *context, const char *text, int (*change)(int)) {
    char *changed = format(context, "%s", text);
    for (char *next = changed; *next; next++) *next = (char)change((unsigned char)*next);
    return changed;
}

const char *lower_case(Context *context, const char *text) {
    return change_case(context, text, tolower);
}

const char *upper_case(Context *context, const char *text) {
    return change_case(context, text, toupper);
}

const char *join(Context *context, Strings strings, const char *separator) {
    Text text = {.context = context};
    EACH (string, strings) append_item(&text, separator, "%s", *string);
    return text_string(&text);
}

bool same_text(const char *a, const char *b) { return a && b ? strcmp(a, b) == 0 : a == b; }

bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *text, const char *suffix) {
    const size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && same_text(text + length - tail, suffix);
}

bool has_word(const char *words, const char *word) {
    const size_t wanted = strlen(word);
    for (words += strspn(words, " "); *words; words += strspn(words, " ")) {
        const size_t length = strcspn(words, " ");
        if (length == wanted && memcmp(words, word, length) == 0) return true;
        words += length;
    }
    return false;
}

Strings split_at_commas(Context *context, const char *list) {
    Strings items = {0};
    for (size_t length = 0;; list += length + 1) {
        length = strcspn(list, ",");
        PUSH(context, items, format(context, "%.*s", (int)length, list));
        if (!list[length]) return items;
    }
}

Strings split_words(Context *context, const char *words) {
    Strings list = {0};
    for (words += strspn(words, " "); *words; words += strspn(words, " ")) {
        const int length = (int)strcspn(words, " ");
        PUSH(context, list, format(context, "%.*s", length, words));
        words += length;
    }
    return list;
}

const char *without_byte_order_mark(const char *text) {
    static const char mark[] = "\xEF\xBB\xBF";
    return starts_with(text, mark) ? text + strlen(mark) : text;
}

const char *find_line(const char *text, long number) {
    for (; number > 1 && *text; text++)
        number -= *text == '\n' || (*text == '\r' && text[1] != '\n');
    return text;
}

const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

enum { LONGEST_SUGGESTION = 64 };

/* Levenshtein distance, blind to case. */
static int64_t edit_distance(const char *a, const char *b) {
    const int length = (int)strlen(b);
    if (length >= LONGEST_SUGGESTION || strlen(a) >= LONGEST_SUGGESTION) return INT64_MAX;
    int64_t row[LONGEST_SUGGESTION];
    for (int j = 0; j < LONGEST_SUGGESTION; j++) row[j] = j;
    for (; *a; a++) {
        int64_t diagonal = row[0]++;
        for (int j = 1; j <= length; j++) {
            const bool differs = tolower((unsigned char)*a) != tolower((unsigned char)b[j - 1]);
            const int64_t best = smaller(smaller(row[j], row[j - 1]) + 1, diagonal + differs);
            diagonal = row[j];
            row[j] = best;
        }
    }
    return row[length];
}

/* A few slips of the hand apart, or one a part of the other, as "pad" is of "padding". */
static bool is_near(const char *word, const char *candidate, int64_t distance) {
    enum { SHORTEST_PART = 3 };
    const int64_t length = (int64_t)strlen(word);
    if (distance <= larger(length / 3, length > SHORTEST_PART ? 2 : 1)) return true;
    return smaller(length, (int64_t)strlen(candidate)) >= SHORTEST_PART &&
           (strstr(word, candidate) || strstr(candidate, word));
}

const char *nearest_word(const char *word, Strings candidates) {
    const char *nearest = NULL;
    int64_t least = INT64_MAX;
    EACH (candidate, candidates) {
        const int64_t distance = edit_distance(word, *candidate);
        if (distance >= least || !is_near(word, *candidate, distance)) continue;
        least = distance;
        nearest = *candidate;
    }
    return nearest;
}

const char *suggestion(Context *context, const char *word, Strings candidates) {
    const char *nearest = nearest_word(word, candidates);
    return nearest ? format(context, "; did you mean '%s'?", nearest) : "";
}

void add_line(Context *context, Strings *lines, const char *form, ...) {
    va_list arguments;
    va_start(arguments, form);
    PUSH(context, *lines, format_list(context, form, arguments));
    va_end(arguments);
}
