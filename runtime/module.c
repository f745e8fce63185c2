/* Modules: shared libraries in which the kernel NAME has a descriptor called NAME_kernel. */
#define _GNU_SOURCE /* dlinfo */

#include "module.h"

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

#include "device_code.h"

struct nncc_module {
    void *library;
    nncc_device_code *device_code; /* null for the CPU */
    char path[];                   /* always with a slash, or dlopen would search for it */
};

static bool read_at(int descriptor, void *to, size_t size, uint64_t offset) {
    return pread(descriptor, to, size, (off_t)offset) == (ssize_t)size;
}

/* How far from the library's start its nncc_device_code is loaded; 0 if it has none. */
static size_t find_device_code(int descriptor, const ElfW(Ehdr) * header) {
    ElfW(Shdr) names, section;
    const uint64_t table = header->e_shoff;
    if (!read_at(descriptor, &names, sizeof names, table + header->e_shstrndx * sizeof names))
        return 0;
    for (size_t i = 0; i < header->e_shnum; i++) {
        char name[sizeof NNCC_DEVICE_CODE_SECTION];
        if (read_at(descriptor, &section, sizeof section, table + i * sizeof section) &&
            section.sh_size == sizeof(nncc_device_code) &&
            read_at(descriptor, name, sizeof name, names.sh_offset + section.sh_name) &&
            memcmp(name, NNCC_DEVICE_CODE_SECTION, sizeof name) == 0)
            return section.sh_addr;
    }
    return 0;
}

/* The loader maps a file without checking its length, and a page beyond the end is a SIGBUS.
 * Linkers put the section table last, so a file that holds all of that is whole. */
static nncc_status examine(const char *path, size_t *device_code) {
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return set_system_error(NNCC_ERROR_ARGUMENT, errno, "open", path);
    ElfW(Ehdr) header;
    struct stat facts;
    const bool is_elf = fstat(descriptor, &facts) == 0 &&
                        read(descriptor, &header, sizeof header) == sizeof header &&
                        memcmp(header.e_ident, ELFMAG, SELFMAG) == 0;
    *device_code = is_elf ? find_device_code(descriptor, &header) : 0;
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

static nncc_status open_device_code(nncc_module *module, size_t offset, const char *cache) {
    struct link_map *map = NULL;
    if (dlinfo(module->library, RTLD_DI_LINKMAP, &map))
        return set_error(NNCC_ERROR_SYSTEM, "cannot load '%s': %s", module->path, dlerror());
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives a number. */
    nncc_device_code *code = (nncc_device_code *)(map->l_addr + offset);
    const nncc_status status = device_code_open(code, cache);
    if (!status) module->device_code = code;
    return status;
}

nncc_status module_open(const char *path, const char *cache, nncc_module **module) {
    size_t device_code = 0;
    nncc_status status = examine(path, &device_code);
    if (status) return status;

    nncc_module *opened = calloc(1, sizeof *opened + sizeof "./" + strlen(path));
    if (!opened) return set_memory_error();
    sprintf(opened->path, "%s%s", strchr(path, '/') ? "" : "./", path);
    opened->library = dlopen(opened->path, RTLD_NOW | RTLD_LOCAL);
    if (!opened->library) {
        free(opened);
        return set_error(NNCC_ERROR_SYSTEM, "cannot load '%s': %s", path, dlerror());
    }
    if (device_code) status = open_device_code(opened, device_code, cache);
    if (status)
        nncc_module_close(opened);
    else
        *module = opened;
    return status;
}

nncc_status nncc_module_open(const char *path, nncc_module **module) {
    if (module) *module = NULL;
    if (!path || !module)
        return set_error(NNCC_ERROR_ARGUMENT, "nncc_module_open: an argument is null");
    return module_open(path, NULL, module);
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
    if (module && module->device_code) device_code_close(module->device_code);
    if (module) dlclose(module->library);
    free(module);
}
