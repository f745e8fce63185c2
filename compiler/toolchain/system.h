/* The systems that a C compiler may build for, and how a library is made on each. */
#ifndef NNCC_TOOLCHAIN_SYSTEM_H
#define NNCC_TOOLCHAIN_SYSTEM_H

#include <stdbool.h>

typedef struct {
    const char *macro; /* that its compilers define, with the value if that matters */
    bool needs_pic;
    /* Of a shared library, and of the import library that a program links in its place. Each is
     * null if the system has none. */
    const char *shared_suffix, *import_suffix;
    /* The flags that link a shared library. Each `@@` stands for libNAME. */
    const char *linking;
} System;

/* The one that nncc itself runs on. */
const System *this_system(void);

/* `macros` has a line for each macro that a compiler defines, as `cc -dM -E` prints them. */
bool defines_macro(const char *macros, const char *macro);
/* A compiler that shows no sign of another system builds for one like this. */
const System *system_with(const char *macros);

#endif
