/* A growing list of strings. */
#ifndef NNCC_SYSTEM_WORDS_H
#define NNCC_SYSTEM_WORDS_H

#include <stdbool.h>

#include "system/error.h"

/* Start one zeroed. A null follows the last item, as a program's arguments need. */
typedef struct {
    char **items;
    size_t count;
    bool out_of_memory;
} Words;

/* A lack of memory is remembered, so that a run of these needs only one `words_status`. */
__attribute__((format(printf, 2, 3))) void words_add(Words *words, const char *form, ...);
nncc_status words_status(const Words *words);
void words_free(Words *words);

#endif
