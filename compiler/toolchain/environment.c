#include "toolchain/environment.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"

static const char blanks[] = " \t\n";

/* Reads the word at `*cursor`, and moves past it. */
static const char *read_word(Context *context, const char *variable, const char **cursor) {
    Text word = {.context = context};
    char quote = 0;
    const char *next = *cursor;
    for (; *next && (quote || !strchr(blanks, *next)); next++) {
        if (quote ? *next == quote : *next == '\'' || *next == '"') {
            quote = quote ? '\0' : *next;
            continue;
        }
        const bool escapes =
            *next == '\\' && next[1] && (!quote || (quote == '"' && strchr("\"\\$`", next[1])));
        next += escapes;
        append_bytes(&word, next, 1);
    }
    if (quote)
        fail_as(context, FAILURE_USAGE, NOWHERE, "%s has an unclosed %c: %s", variable, quote,
                *cursor);
    *cursor = next;
    return text_string(&word);
}

static Strings read_words(Context *context, const char *variable) {
    Strings words = {0};
    const char *cursor = getenv(variable);
    while (cursor && *(cursor += strspn(cursor, blanks)))
        PUSH(context, words, read_word(context, variable, &cursor));
    return words;
}

/* The part of a word that could be a path, or null. */
static const char *path_in(const char *word) {
    if (word[0] != '-') return word;
    if (word[1] && strchr("ILB", word[1])) return word + 2;
    const char *equals = strchr(word, '=');
    return equals && (word[1] == '-' || starts_with(word, "-specs=")) ? equals + 1 : NULL;
}

static const char *anchored(Context *context, const char *word) {
    const char *path = path_in(word);
    char folder[PATH_MAX];
    if (!path || *path == '/' || access(path, F_OK) || !getcwd(folder, sizeof folder)) return word;
    return format(context, "%.*s%s/%s", (int)(path - word), word, folder, path);
}

Strings environment_command(Context *context, const char *variable, const char *default_program) {
    Strings words = read_words(context, variable);
    /* A name without a slash is looked for in PATH, whatever this folder holds. */
    EACH (word, words)
        if (strchr(*word, '/')) *word = anchored(context, *word);
    if (words.count == 0) PUSH(context, words, default_program);
    return words;
}

Strings environment_flags(Context *context, const char *variable) {
    Strings words = read_words(context, variable);
    EACH (word, words) *word = anchored(context, *word);
    return words;
}
