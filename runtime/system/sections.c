#include "system/sections.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool read_at(int descriptor, void *to, size_t size, uint64_t offset) {
    return pread(descriptor, to, size, (off_t)offset) == (ssize_t)size;
}

bool section_find(int descriptor, const char *name, Section *section) {
    ElfW(Ehdr) header;
    Section names;
    char found[64];
    const size_t size = strlen(name) + 1;
    if (size > sizeof found || !read_at(descriptor, &header, sizeof header, 0)) return false;
    const uint64_t table = header.e_shoff;
    if (!read_at(descriptor, &names, sizeof names, table + header.e_shstrndx * sizeof names))
        return false;
    for (size_t i = 0; i < header.e_shnum; i++)
        if (read_at(descriptor, section, sizeof *section, table + i * sizeof *section) &&
            read_at(descriptor, found, size, names.sh_offset + section->sh_name) &&
            memcmp(found, name, size) == 0)
            return true;
    return false;
}

nncc_status section_read(int descriptor, const char *name, Bytes *bytes) {
    *bytes = (Bytes){0};
    Section section;
    if (!section_find(descriptor, name, &section) || section.sh_size >= SIZE_MAX) return NNCC_OK;
    if (!(bytes->data = calloc(1, section.sh_size + 1))) return set_memory_error();
    if (read_at(descriptor, bytes->data, section.sh_size, section.sh_offset))
        bytes->size = section.sh_size;
    return NNCC_OK;
}
