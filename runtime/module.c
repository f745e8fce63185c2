/* Modules: shared libraries in which the kernel NAME has a descriptor called NAME_kernel. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "nncc/runtime.h"
#include "system/error.h"

struct nncc_module {
    void *library;
    char path[]; /* always with a slash, or dlopen would search for it */
};

/* The loader maps a file without checking its length, and a page beyond the end is a SIGBUS.
 * Linkers put the section table last, so a file that holds all of that is whole. */
static nncc_status check_whole(const char *path) {
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return set_system_error(NNCC_ERROR_ARGUMENT, errno, "open", path);
    ElfW(Ehdr) header;
    struct stat facts;
    const bool is_elf = fstat(descriptor, &facts) == 0 &&
                        read(descriptor, &header, sizeof header) == sizeof header &&
                        memcmp(header.e_ident, ELFMAG, SELFMAG) == 0;
    close(descriptor);
    if (!is_elf || header.e_type != ET_DYN)
        return set_error(NNCC_ERROR_ARGUMENT,
                         "'%s' is not a shared library; `nncc build --emit shared` makes one",
                         path);
    if (header.e_ehsize == sizeof header &&
        header.e_shoff + (uint64_t)header.e_shnum * header.e_shentsize > (uint64_t)facts.st_size)
        return set_error(NNCC_ERROR_ARGUMENT, "'%s' is truncated", path);
    return NNCC_OK;
}

nncc_status nncc_module_open(const char *path, nncc_module **module) {
    if (module) *module = NULL;
    if (!path || !module)
        return set_error(NNCC_ERROR_ARGUMENT, "nncc_module_open: an argument is null");
    const nncc_status status = check_whole(path);
    if (status) return status;

    nncc_module *opened = malloc(sizeof *opened + sizeof "./" + strlen(path));
    if (!opened) return set_memory_error();
    sprintf(opened->path, "%s%s", strchr(path, '/') ? "" : "./", path);
    opened->library = dlopen(opened->path, RTLD_NOW | RTLD_LOCAL);
    if (!opened->library) {
        free(opened);
        return set_error(NNCC_ERROR_SYSTEM, "cannot load '%s': %s", path, dlerror());
    }
    *module = opened;
    return NNCC_OK;
}

const nncc_kernel *nncc_module_kernel(const nncc_module *module, const char *name) {
    if (!module || !name) {
        set_error(NNCC_ERROR_ARGUMENT, "nncc_module_kernel: an argument is null");
        return NULL;
    }
    char *symbol = malloc(strlen(name) + sizeof "_kernel");
    if (!symbol) {
        set_memory_error();
        return NULL;
    }
    sprintf(symbol, "%s_kernel", name);
    const nncc_kernel *kernel = dlsym(module->library, symbol);
    free(symbol);
    if (!kernel) set_error(NNCC_ERROR_ARGUMENT, "'%s' has no kernel '%s'", module->path, name);
    return kernel;
}

void nncc_module_close(nncc_module *module) {
    if (module) dlclose(module->library);
    free(module);
}
