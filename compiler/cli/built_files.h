/* How to tell the files that `nncc build` wrote, in any release, from a user's own files of the
 * same names. No list of them is kept, since any of the outputs may be deleted or copied alone. */
#ifndef NNCC_CLI_BUILT_FILES_H
#define NNCC_CLI_BUILT_FILES_H

#include "base/system.h"
#include "emit/library.h"

/* A file that a build is about to replace. */
typedef struct {
    Context *context;
    Span content;     /* a zero follows it */
    const char *stem; /* FOLDER/LIB */
    Spans successor;  /* what is to replace it, if that is a source */
} OldFile;

/* Whether the file ends as a LIB.bin does. That settles it without reading the rest. */
bool has_constants_trailer(const char *path);

typedef bool BuiltFileTest(const OldFile *file);

bool is_built_source(const OldFile *file);    /* LIB.h, LIB.c or LIB.cu */
bool is_built_constants(const OldFile *file); /* LIB.bin, if it has no trailer */
bool is_built_library(const OldFile *file);   /* static or shared */
bool is_built_imports(const OldFile *file);   /* the import library of a DLL */
bool is_built_depfile(const OldFile *file);

#endif
