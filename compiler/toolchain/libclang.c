#include "toolchain/libclang.h"

#include <dlfcn.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"

/* The library stays loaded: LLVM's global state does not survive being unloaded. */
static void *load(const char *path) { return dlopen(path, RTLD_LAZY | RTLD_LOCAL); }

/* Debian and Ubuntu keep each version in a folder of its own. The search is for clang's built-in
 * headers, which come in another package than the library, and without which nothing parses. */
static int newest_debian_version(void) {
    glob_t found = {0};
    int newest = 0;
    if (glob("/usr/lib/llvm-*/lib/clang/*/include/stddef.h", 0, NULL, &found) == 0) {
        for (size_t i = 0; i < found.gl_pathc; i++) {
            const int version = (int)strtol(strchr(found.gl_pathv[i], '-') + 1, NULL, 10);
            if (version > newest) newest = version;
        }
    }
    globfree(&found);
    return newest;
}

static _Noreturn void unavailable(Context *context, const char *cause) {
    fail_as(context, FAILURE_SYSTEM, NOWHERE,
            "cannot check the generated code without libclang; install it (libclang-dev on Debian "
            "and Ubuntu), set NNCC_LIBCLANG to its path, or pass --no-validate\n%s",
            cause);
}

static void *find_library(Context *context) {
    const char *chosen = getenv("NNCC_LIBCLANG");
    if (chosen && *chosen) return load(chosen);
    const int version = newest_debian_version();
    const char *path = format(context, "/usr/lib/llvm-%d/lib/libclang-%d.so.1", version, version);
    return load(access(path, F_OK) ? "libclang.so" : path);
}

static void *find_function(Context *context, void *library, const char *name) {
    void *function = dlsym(library, name);
    if (!function) unavailable(context, dlerror());
    return function;
}

const Libclang *open_libclang(Context *context) {
    void *library = find_library(context);
    if (!library) unavailable(context, dlerror());
    Libclang *clang = NEW(context, Libclang);
#define LIBCLANG_BIND(name) clang->name = find_function(context, library, "clang_" #name);
    LIBCLANG_FUNCTIONS(LIBCLANG_BIND)
#undef LIBCLANG_BIND
    return clang;
}
