/* The JIT: the memory cache in front of the disk cache. Threads that miss together all go to the
 * disk, whose locks make one compile and the others wait, just as they do for processes. */
#define _GNU_SOURCE /* ST_NOEXEC */

#include <stdio.h>
#include <stdlib.h>
#include <sys/statvfs.h>

#include "cache/cache.h"
#include "jit_sources.h"
#include "module.h"
#include "shelf.h"

enum { DEFAULT_LOADED_LIMIT = 64, DEFAULT_CACHE_LIMIT = 1 << 30 };

struct nncc_jit {
    Shelf *shelf;
    Cache cache;
    uint64_t cache_limit;
    Snapshot sources; /* of all the kernels that it has given */
};

/* The loader would say only that it "failed to map segment", and only after a compile. */
static nncc_status check_executable(const char *folder) {
    struct statvfs facts;
    if (statvfs(folder, &facts) || !(facts.f_flag & ST_NOEXEC)) return NNCC_OK;
    return set_error(NNCC_ERROR_SYSTEM,
                     "the cache '%s' is on a file system that is mounted noexec; name another in "
                     "NNCC_CACHE",
                     folder);
}

nncc_status nncc_jit_open(const char *spec, const nncc_jit_options *options, nncc_jit **jit) {
    if (jit) *jit = NULL;
    if (!spec || !jit) return set_error(NNCC_ERROR_ARGUMENT, "nncc_jit_open: an argument is null");
    const nncc_jit_options given = options ? *options : (nncc_jit_options){0};
    nncc_jit *opened = calloc(1, sizeof *opened);
    if (!opened) return set_memory_error();
    opened->cache_limit = given.cache_limit ? given.cache_limit : DEFAULT_CACHE_LIMIT;
    opened->shelf = shelf_open(given.loaded_limit ? given.loaded_limit : DEFAULT_LOADED_LIMIT);
    nncc_status status = opened->shelf ? NNCC_OK : set_memory_error();
    if (!status) status = cache_open(&opened->cache, spec, &given);
    if (!status) status = check_executable(opened->cache.store.folder.text);
    if (status)
        nncc_jit_close(opened);
    else
        *jit = opened;
    return status;
}

void nncc_jit_close(nncc_jit *jit) {
    if (!jit) return;
    shelf_close(jit->shelf);
    cache_close(&jit->cache);
    snapshot_clear(&jit->sources);
    free(jit);
}

/* Another process may remove the library between its check and its loading, hence the tries. For
 * the same reason this one trims only afterwards. A cache that cannot be trimmed still works. */
static nncc_status load_module(const nncc_jit *jit, Request request, CachedLibrary *library,
                               nncc_module **module) {
    enum { TRY_LIMIT = 3 };
    nncc_status status = NNCC_OK;
    bool compiled = false;
    for (int tries = 0; tries < TRY_LIMIT && !*module; tries++) {
        status = cache_obtain_with_sources(&jit->cache, request, library, &compiled);
        if (status) return status;
        status = module_open(library->path.text, jit->cache.store.folder.text, module);
    }
    if (compiled && !status) store_trim(&jit->cache.store, jit->cache_limit);
    return status;
}

static nncc_status load_kernel(nncc_jit *jit, Request request, CachedLibrary *library,
                               const nncc_kernel **kernel) {
    /* The steps of a miss leave errors on the way to success, which the caller should not see. */
    char earlier[ERROR_SIZE];
    snprintf(earlier, sizeof earlier, "%s", last_error());
    nncc_module *module = NULL;
    nncc_status status = load_module(jit, request, library, &module);
    if (status) return status;
    const Path name = path_printf("%s%s", jit->cache.recipe.prefix, request.kernel);
    const nncc_kernel *loaded = *request.kernel
                                    ? nncc_module_kernel(module, name.text)
                                    : module_only_kernel(module, jit->cache.recipe.spec.text);
    status = loaded ? snapshot_merge(&jit->sources, &library->sources) : NNCC_ERROR_ARGUMENT;
    if (status) {
        nncc_module_close(module);
        return status;
    }
    *kernel = shelf_add(jit->shelf, request_digest(request), module, loaded);
    return *kernel ? set_error(NNCC_OK, "%s", earlier) : set_memory_error();
}

nncc_status nncc_jit_acquire(nncc_jit *jit, const char *name, const nncc_param *params,
                             size_t count, const nncc_kernel **kernel) {
    if (kernel) *kernel = NULL;
    if (!jit || !kernel || (count && !params))
        return set_error(NNCC_ERROR_ARGUMENT, "nncc_jit_acquire: an argument is null");
    if (!jit->cache.may_compile && !(name && *name)) /* `nncc cache fill` files them by name. */
        return set_error(NNCC_ERROR_ARGUMENT, "with `cache_only`, a kernel must be named");
    for (size_t i = 0; i < count; i++)
        if (!params[i].name)
            return set_error(NNCC_ERROR_ARGUMENT, "nncc_jit_acquire: parameter %zu has no name", i);
    const Request request = {name ? name : "", params, count};
    *kernel = shelf_take(jit->shelf, request_digest(request));
    if (*kernel) return NNCC_OK;
    CachedLibrary library = {0};
    const nncc_status status = load_kernel(jit, request, &library, kernel);
    snapshot_clear(&library.sources);
    return status;
}

void nncc_jit_release(nncc_jit *jit, const nncc_kernel *kernel) {
    if (jit && kernel) shelf_return(jit->shelf, kernel);
}

const Snapshot *jit_sources(const nncc_jit *jit) { return &jit->sources; }
