/* An entry names a library, and the state of every file that decided what is in it. */
#ifndef NNCC_CACHE_ENTRY_H
#define NNCC_CACHE_ENTRY_H

#include "cache/product.h"
#include "cache/snapshot.h"
#include "cache/store.h"

/* Start one zeroed, and clear its sources at the end, whatever has happened. */
typedef struct {
    Path path;
    Snapshot sources; /* the files that decide what it computes */
} CachedLibrary;

/* Moves the product into the store as the entry `key`, and gives its library. Returns
 * NNCC_PENDING, and stores nothing, if one of the files has changed since the run started. */
nncc_status entry_publish(const Store *store, const char *key, const Recipe *recipe,
                          Request request, const Product *product, CachedLibrary *library);

/* Succeeds if the entry and its library are whole and its files are as they were. Otherwise the
 * error says why not. */
nncc_status entry_find(const Store *store, const char *key, const Recipe *recipe,
                       CachedLibrary *library);

nncc_status entry_describe(const Store *store, const char *key, Description *description,
                           Path *library);

#endif
