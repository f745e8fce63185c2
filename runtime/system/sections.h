/* Reading a shared library's file, by its table of sections. */
#ifndef NNCC_SYSTEM_SECTIONS_H
#define NNCC_SYSTEM_SECTIONS_H

#include <link.h>
#include <stdbool.h>

#include "system/files.h"

typedef ElfW(Shdr) Section;

bool read_at(int descriptor, void *to, size_t size, uint64_t offset);

/* False if the file has no section of that name. */
bool section_find(int descriptor, const char *name, Section *section);
/* Gives no bytes if there is no such section, or it cannot be read. Fails only without memory. */
nncc_status section_read(int descriptor, const char *name, Bytes *bytes);

#endif
