/* The disk cache: from a request to the path of a library that is whole and up to date. */
#ifndef NNCC_CACHE_CACHE_H
#define NNCC_CACHE_CACHE_H

#include "cache/entry.h"

/* Constant once open, so threads share one without a lock. */
typedef struct {
    Recipe recipe;
    Store store;
    bool may_compile;
} Cache;

/* Close the cache even if it fails to open. */
nncc_status cache_open(Cache *cache, const char *spec, const nncc_jit_options *options);
void cache_close(Cache *cache);

/* Sets `*compiled` if it ran nncc. It loads nothing, so the target may be another machine's. */
nncc_status cache_obtain(const Cache *cache, Request request, Path *library, bool *compiled);
/* The same, and also tells which files the library was made from. */
nncc_status cache_obtain_with_sources(const Cache *cache, Request request, CachedLibrary *library,
                                      bool *compiled);

#endif
