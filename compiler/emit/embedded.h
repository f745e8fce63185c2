/* The files built into the compiler: the templates, and the headers that generated code holds a
 * copy of. tools/embed.sh writes the table. */
#ifndef NNCC_EMIT_EMBEDDED_H
#define NNCC_EMIT_EMBEDDED_H

typedef struct {
    const char *path; /* from the project's root */
    const char *text;
} EmbeddedFile;

/* Ends in a null path. */
extern const EmbeddedFile embedded_files[];

/* Null if there is no such file. */
const char *embedded_text(const char *path);

#endif
