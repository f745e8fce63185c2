/* The one block of constants that a library's kernels share. Equal contents are stored once. */
#ifndef NNCC_EMIT_CONSTANTS_H
#define NNCC_EMIT_CONSTANTS_H

#include "emit/library.h"
#include "emit/record.h"

typedef struct {
    Context *context;
    LIST(Buffer *) buffers; /* each with its offset in the block */
    Names by_content;
    int64_t size;
} Constants;

/* The offset of the buffer's contents, in bytes. */
int64_t place_constant(Constants *constants, const Buffer *buffer);

enum { CHECKSUM_LENGTH = 16 };

/* For a source to hold, so that it changes whenever a file that it includes as data does. */
const char *checksum_text(Context *context, const void *bytes, size_t size);

/* How a target stores large constants. */
typedef enum {
    CONSTANTS_AS_ARRAYS,   /* C11 has no way to include binary data */
    CONSTANTS_PORTABLE,    /* the same, until they would take a C compiler too long */
    CONSTANTS_FROM_FILE,   /* which the assembler includes */
    CONSTANTS_OF_ANY_SIZE, /* x86-64's ELF linkers put a large block after all that code must reach
                            */
} ConstantsSupport;

/* Fills what the section `constants` takes. A large block goes to `source->constants` if it may,
 * where it costs the C compiler no time; otherwise it is printed as arrays. Fails if no program
 * could be linked with it. */
void describe_constants(const Constants *constants, ConstantsSupport support, Record *record,
                        LibrarySource *source);

#endif
