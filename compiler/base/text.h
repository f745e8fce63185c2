/* Strings in the arena. */
#ifndef NNCC_BASE_TEXT_H
#define NNCC_BASE_TEXT_H

#include <stdarg.h>

#include "base/context.h"

/* A growing string. Start one as `Text text = {.context = context}`. */
typedef struct {
    Context *context;
    char *bytes;
    size_t length, capacity;
} Text;

void append_bytes(Text *text, const void *bytes, size_t length);
PRINTF_LIKE(2) void append(Text *text, const char *form, ...);
/* Like `append`, after `separator` unless the text is still empty. */
PRINTF_LIKE(3) void append_item(Text *text, const char *separator, const char *form, ...);
const char *text_string(const Text *text);

PRINTF_LIKE(2) char *format(Context *context, const char *form, ...);
/* Adds a formatted string to a list of them. */
PRINTF_LIKE(3) void add_line(Context *context, Strings *lines, const char *form, ...);
char *format_list(Context *context, const char *form, va_list arguments);
/* The shortest decimal form that reads back as `value`, or as that float if `single`. */
const char *format_real(Context *context, double value, bool single);
/* "1, 2, 3" */
const char *join_integers(Context *context, const int64_t *values, int count);
/* "[1, 2, 3]" */
const char *format_integers(Context *context, const int64_t *values, int count);
/* With control characters as \xNN, so that a user's text stays on one line of a message. */
const char *printable(Context *context, const char *text);
/* The same, and in quotes where a shell would need them. */
const char *shell_word(Context *context, const char *text);
const char *lower_case(Context *context, const char *text);
const char *upper_case(Context *context, const char *text);
const char *join(Context *context, Strings strings, const char *separator);

bool same_text(const char *a, const char *b);
bool starts_with(const char *text, const char *prefix);
bool ends_with(const char *text, const char *suffix);
/* Whether `word` is among the space-separated `words`. */
bool has_word(const char *words, const char *word);
Strings split_words(Context *context, const char *words);
/* Keeps empty items and spaces, for the caller to refuse or drop. */
Strings split_at_commas(Context *context, const char *list);
const char *without_byte_order_mark(const char *text);
/* The start of a line, counted from 1, or else the end of `text`. Lines end in LF, CRLF or CR. */
const char *find_line(const char *text, long number);
/* What follows the last slash. */
const char *base_name(const char *path);

/* Null if none is near enough to have been meant. */
const char *nearest_word(const char *word, Strings candidates);
/* "; did you mean 'NAME'?" for that one, or else "". */
const char *suggestion(Context *context, const char *word, Strings candidates);

#endif
