#include "cache/cache.h"

#include <stdio.h>
#include <stdlib.h>

static nncc_status prepare_store(const Cache *cache) {
    const nncc_status status = cache->may_compile ? store_create(&cache->store) : NNCC_OK;
    return status ? status : store_check_private(&cache->store);
}

nncc_status cache_open(Cache *cache, const char *spec, const nncc_jit_options *options) {
    cache->may_compile = !options->cache_only;
    nncc_status status = recipe_open(&cache->recipe, spec, options);
    if (!status) status = store_locate(&cache->store, options->cache);
    return status ? status : prepare_store(cache);
}

void cache_close(Cache *cache) { recipe_close(&cache->recipe); }

/* Where nothing is compiled, this machine's tools have no say: an entry from any machine serves. */
static nncc_status find_from_anywhere(const Cache *cache, Request request, Key key,
                                      CachedLibrary *library) {
    StoredFiles files;
    nncc_status status = store_list(&cache->store, digest_name(key.portable).text, &files);
    if (!status) status = set_error(NNCC_ERROR_COMPILE, "it has no such entry");
    for (size_t i = 0; i < files.count && status; i++) {
        if (files.items[i].kind != STORED_ENTRY) continue;
        files.items[i].name[KEY_LENGTH] = 0;
        status = entry_find(&cache->store, files.items[i].name, &cache->recipe, library);
    }
    free(files.items);
    if (!status) return NNCC_OK;
    return set_error(NNCC_ERROR_COMPILE,
                     "`cache_only` is set, and the cache '%s' cannot supply %s: %s; add it with "
                     "`nncc cache fill`, given the same flags",
                     cache->store.folder.text, recipe_describe(&cache->recipe, request).text,
                     last_error());
}

/* NNCC_PENDING means that something moved under it, and that another try may do better. */
static nncc_status compile_entry(const Cache *cache, Request request, const char *key,
                                 CachedLibrary *library) {
    Product product;
    const Path pattern = store_path(&cache->store, key, ".work-XXXXXX");
    nncc_status status = product_make(&product, pattern.text, &cache->recipe, request);
    if (!status)
        status = entry_publish(&cache->store, key, &cache->recipe, request, &product, library);
    product_close(&product);
    return status;
}

static nncc_status find_or_compile(const Cache *cache, Request request, const char *key,
                                   CachedLibrary *library, bool *compiled) {
    nncc_status status = prepare_store(cache);
    if (status || !entry_find(&cache->store, key, &cache->recipe, library)) return status;
    Lock lock;
    status = store_lock(&cache->store, key, &lock);
    if (status) return status;
    /* Whoever had the lock may have done the work. */
    if (entry_find(&cache->store, key, &cache->recipe, library)) {
        *compiled = true;
        status = compile_entry(cache, request, key, library);
    }
    const bool cache_was_deleted = !store_unlock(&cache->store, &lock);
    return status && cache_was_deleted ? NNCC_PENDING : status;
}

nncc_status cache_obtain_with_sources(const Cache *cache, Request request, CachedLibrary *library,
                                      bool *compiled) {
    enum { TRY_LIMIT = 3 };
    nncc_status status = request_check(request);
    if (status) return status;
    const Key key = recipe_key(&cache->recipe, request);
    if (!cache->may_compile) {
        status = prepare_store(cache);
        return status ? status : find_from_anywhere(cache, request, key, library);
    }
    char name[KEY_LENGTH + 1];
    snprintf(name, sizeof name, "%s-%s", digest_name(key.portable).text,
             digest_name(key.local).text);
    for (int tries = 0; tries < TRY_LIMIT; tries++) {
        status = find_or_compile(cache, request, name, library, compiled);
        if (status != NNCC_PENDING) return status;
    }
    return set_error(NNCC_ERROR_COMPILE, "%s, on each of %d tries", last_error(), TRY_LIMIT);
}

nncc_status cache_obtain(const Cache *cache, Request request, Path *library, bool *compiled) {
    CachedLibrary found = {0};
    const nncc_status status = cache_obtain_with_sources(cache, request, &found, compiled);
    *library = found.path;
    snapshot_clear(&found.sources);
    return status;
}
