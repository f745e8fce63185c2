#include "base/names.h"

#include <string.h>
#include <xxhash.h>

typedef struct NameEntry {
    const char *name;
    const void *value;
} NameEntry;

static NameEntry *entry_for(const Names *names, const char *name) {
    for (uint64_t hash = XXH3_64bits(name, strlen(name));; hash++) {
        NameEntry *entry = &names->entries[hash % names->capacity];
        if (!entry->name || strcmp(entry->name, name) == 0) return entry;
    }
}

const void *find_name(const Names *names, const char *name) {
    return names->capacity ? entry_for(names, name)->value : NULL;
}

void add_name(Context *context, Names *names, const char *name, const void *value) {
    if (2 * names->count >= names->capacity) {
        const Names old = *names;
        names->capacity = 2 * old.capacity + 15;
        names->entries = NEW_ARRAY(context, NameEntry, names->capacity);
        for (size_t i = 0; i < old.capacity; i++)
            if (old.entries[i].name) *entry_for(names, old.entries[i].name) = old.entries[i];
    }
    *entry_for(names, name) = (NameEntry){name, value};
    names->count++;
}
