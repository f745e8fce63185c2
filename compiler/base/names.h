/* A hash table from strings to pointers. All zeros is an empty one. It is never iterated, so its
 * order cannot reach an output. */
#ifndef NNCC_BASE_NAMES_H
#define NNCC_BASE_NAMES_H

#include "base/context.h"

typedef struct {
    struct NameEntry *entries;
    size_t count, capacity;
} Names;

/* Null if `name` was not added. */
const void *find_name(const Names *names, const char *name);
/* `name` must be new, and outlive the table. */
void add_name(Context *context, Names *names, const char *name, const void *value);

#endif
