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

#include "cache/digest.h"
#include "device_code.h"
#include "system/forks.h"
#include "system/path.h"
#include "system/sections.h"

struct nncc_module {
    void *library;
    DeviceCode device_code;      /* all null for the CPU */
    const nncc_kernel **kernels; /* sorted by name */
    size_t kernel_count;
    char path[];
};

#define DESCRIPTOR_SUFFIX "_kernel"

/* The loader maps a file without checking its length, and a page beyond the end is a SIGBUS.
 * Linkers put the section table last, so a file that holds all of that is whole. */
static nncc_status examine(int descriptor, const char *path, struct stat *facts) {
    ElfW(Ehdr) header;
    const bool is_elf = fstat(descriptor, facts) == 0 &&
                        read_at(descriptor, &header, sizeof header, 0) &&
                        memcmp(header.e_ident, ELFMAG, SELFMAG) == 0;
    if (!is_elf || header.e_type != ET_DYN)
        return set_error(NNCC_ERROR_ARGUMENT,
                         "'%s' is not a shared library; `nncc build --emit shared` makes one",
                         path);
    if (header.e_ehsize == sizeof header &&
        header.e_shoff + (uint64_t)header.e_shnum * header.e_shentsize > (uint64_t)facts->st_size)
        return set_error(NNCC_ERROR_ARGUMENT, "'%s' is truncated", path);
    return NNCC_OK;
}

/* Where the loader has put what the library's file has at `address`. */
static void *loaded_address(const nncc_module *module, uint64_t address) {
    struct link_map *map = NULL;
    dlinfo(module->library, RTLD_DI_LINKMAP, &map); /* which fails only for a bad handle */
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives a number. */
    return (void *)(map->l_addr + address);
}

/* Null unless the library has such a section, of that size. */
static void *loaded_section(const nncc_module *module, int descriptor, const char *name,
                            size_t size) {
    Section section;
    const bool is_there = section_find(descriptor, name, &section) && section.sh_size == size;
    return is_there ? loaded_address(module, section.sh_addr) : NULL;
}

static nncc_status open_device_code(nncc_module *module, int descriptor, const char *cache) {
    const DeviceCode sections = {
        loaded_section(module, descriptor, NNCC_DEVICE_CODE_SECTION, sizeof *sections.code),
        loaded_section(module, descriptor, NNCC_DEVICE_COMPILER_SECTION,
                       sizeof *sections.compiler)};
    const nncc_status status = sections.code ? device_code_open(sections, cache) : NNCC_OK;
    if (!status) module->device_code = sections;
    return status;
}

/* Null unless the symbol is a descriptor. A user's library may have other data with such a name,
 * but a descriptor starts with its own size. */
static const nncc_kernel *as_kernel(const nncc_module *module, ElfW(Sym) symbol, Bytes names) {
    if (ELF64_ST_TYPE(symbol.st_info) != STT_OBJECT || symbol.st_shndx == SHN_UNDEF ||
        symbol.st_size < sizeof(nncc_kernel) || symbol.st_value % _Alignof(nncc_kernel) ||
        symbol.st_name >= names.size)
        return NULL;
    const char *suffix = strrchr(names.data + symbol.st_name, '_');
    if (!suffix || strcmp(suffix, DESCRIPTOR_SUFFIX) != 0) return NULL;
    const nncc_kernel *kernel = loaded_address(module, symbol.st_value);
    return kernel->size == symbol.st_size ? kernel : NULL;
}

static int by_name(const void *left, const void *right) {
    const nncc_kernel *const *a = left, *const *b = right;
    return strcmp((*a)->name, (*b)->name);
}

static nncc_status collect_kernels(nncc_module *module, Bytes table, Bytes names) {
    const ElfW(Sym) *symbols = (const void *)table.data;
    const size_t count = table.size / sizeof *symbols;
    if (!(module->kernels = calloc(count + 1, sizeof *module->kernels))) return set_memory_error();
    for (size_t i = 0; i < count; i++) {
        const nncc_kernel *kernel = as_kernel(module, symbols[i], names);
        if (kernel) module->kernels[module->kernel_count++] = kernel;
    }
    qsort(module->kernels, module->kernel_count, sizeof *module->kernels, by_name);
    return NNCC_OK;
}

/* From the exported symbols, which a library of any release has, stripped or not. */
static nncc_status list_kernels(nncc_module *module, int descriptor) {
    Bytes table = {0}, names = {0};
    nncc_status status = section_read(descriptor, ".dynsym", &table);
    if (!status) status = section_read(descriptor, ".dynstr", &names);
    if (!status) status = collect_kernels(module, table, names);
    free(table.data);
    free(names.data);
    return status;
}

/* Given a name that it has loaded before, the loader returns that library without looking at the
 * file, which may have been rebuilt since. So each build gets its own spelling of the path: the
 * bits of a digest of its inode and date follow the folder, as "./" for 1 and "/" for 0. */
static Path name_for_loader(const char *path, const struct stat *facts) {
    const uint64_t build[] = {facts->st_dev, facts->st_ino, facts->st_ctim.tv_sec,
                              facts->st_ctim.tv_nsec};
    char spelling[sizeof "./" * 64] = "", *end = spelling;
    for (uint64_t bits = digest_bytes((Digest){0}, build, sizeof build).low; bits; bits >>= 1)
        end = stpcpy(end, bits & 1 ? "./" : "/");
    const char *slash = strrchr(path, '/'), *file = slash ? slash + 1 : path;
    return path_printf("%.*s./%s%s", (int)(file - path), path, spelling, file);
}

static nncc_status load_library(nncc_module *module, const struct stat *facts) {
    const Path name = name_for_loader(module->path, facts);
    if (!*name.text)
        return set_system_error(NNCC_ERROR_ARGUMENT, ENAMETOOLONG, "load", module->path);
    postpone_forks(); /* A child would inherit the loader's lists half changed. */
    module->library = dlopen(name.text, RTLD_NOW | RTLD_LOCAL);
    allow_forks();
    if (module->library) return NNCC_OK;
    const char *cause = dlerror();
    const Path preamble = path_printf("%s: ", name.text);
    if (strstr(cause, preamble.text) == cause) cause += strlen(preamble.text);
    return set_error(NNCC_ERROR_SYSTEM, "cannot load '%s': %s", module->path, cause);
}

static void unload_library(nncc_module *module) {
    postpone_forks();
    if (module->library) dlclose(module->library);
    allow_forks();
    module->library = NULL;
}

static bool is_replaced(const char *path, const struct stat *before) {
    struct stat now;
    return stat(path, &now) == 0 && (now.st_dev != before->st_dev || now.st_ino != before->st_ino);
}

/* Succeeds with no library if a rebuild came between the file's examination and its loading. */
static nncc_status try_loading(nncc_module *module, const char *cache) {
    const int descriptor = open(module->path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return set_system_error(NNCC_ERROR_ARGUMENT, errno, "open", module->path);
    struct stat facts;
    nncc_status status = examine(descriptor, module->path, &facts);
    if (!status) status = load_library(module, &facts);
    if (!status && is_replaced(module->path, &facts)) unload_library(module);
    if (module->library) status = list_kernels(module, descriptor);
    if (module->library && !status) status = open_device_code(module, descriptor, cache);
    close(descriptor);
    return status;
}

nncc_status module_open(const char *path, const char *cache, nncc_module **module) {
    enum { TRY_LIMIT = 8 };
    const size_t size = strlen(path) + 1;
    nncc_module *opened = calloc(1, sizeof *opened + size);
    if (!opened) return set_memory_error();
    memcpy(opened->path, path, size);
    nncc_status status = NNCC_OK;
    for (int tries = 0; tries < TRY_LIMIT && !status && !opened->library; tries++)
        status = try_loading(opened, cache);
    if (!status && !opened->library)
        status = set_error(NNCC_ERROR_SYSTEM, "cannot load '%s': it keeps being replaced", path);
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
    char *symbol = malloc(strlen(name) + sizeof DESCRIPTOR_SUFFIX);
    if (!symbol) {
        set_memory_error();
        return NULL;
    }
    sprintf(symbol, "%s" DESCRIPTOR_SUFFIX, name);
    const nncc_kernel *kernel = dlsym(module->library, symbol);
    free(symbol);
    if (!kernel) set_error(NNCC_ERROR_ARGUMENT, "'%s' has no kernel '%s'", module->path, name);
    return kernel;
}

size_t nncc_module_kernel_count(const nncc_module *module) {
    return module ? module->kernel_count : 0;
}

const nncc_kernel *nncc_module_kernel_at(const nncc_module *module, size_t index) {
    const size_t count = nncc_module_kernel_count(module);
    if (index < count) return module->kernels[index];
    set_error(NNCC_ERROR_ARGUMENT, "nncc_module_kernel_at: the index %zu is not below %zu", index,
              count);
    return NULL;
}

const nncc_kernel *module_only_kernel(const nncc_module *module, const char *subject) {
    if (module->kernel_count == 1) return module->kernels[0];
    set_error(NNCC_ERROR_ARGUMENT, "'%s' has %zu kernels", subject, module->kernel_count);
    for (size_t i = 0; i < module->kernel_count; i++)
        set_error(NNCC_ERROR_ARGUMENT, "%s%s %s", last_error(),
                  i ? "," : ", so name one of them:", module->kernels[i]->name);
    return NULL;
}

void nncc_module_close(nncc_module *module) {
    if (!module) return;
    if (module->device_code.code) device_code_close(module->device_code);
    unload_library(module);
    free(module->kernels);
    free(module);
}
