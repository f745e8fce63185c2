#define _GNU_SOURCE /* vasprintf */

#include "system/words.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void words_add(Words *words, const char *form, ...) {
    char **items = realloc(words->items, (words->count + 2) * sizeof *items);
    if (!items) {
        words->out_of_memory = true;
        return;
    }
    va_list arguments;
    va_start(arguments, form);
    if (vasprintf(&items[words->count], form, arguments) < 0)
        words->out_of_memory = true;
    else
        words->count++;
    va_end(arguments);
    items[words->count] = NULL;
    words->items = items;
}

nncc_status words_status(const Words *words) {
    return words->out_of_memory ? set_memory_error() : NNCC_OK;
}

void words_free(Words *words) {
    for (size_t i = 0; i < words->count; i++) free(words->items[i]);
    free(words->items);
    *words = (Words){0};
}
