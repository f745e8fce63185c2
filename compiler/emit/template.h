/* The template engine. A template file holds sections, each begun by `@@` and its names. In
 * a section, a line that starts with `@` is Lua, `$(expression)` is a hole, and the rest is
 * printed. A section sees its record's names as variables, and Lua's `string`, `table` and `math`,
 * and:
 *
 *   each(list)           iterates over a list's items
 *   lines(list)          prints a list of lines
 *   include(name, table) prints another section
 *
 * Records are strict: reading a name that C did not set is an error, and so is setting one. What is
 * absent is false, or an empty list.
 *
 * Each line of a template is one line of Lua, so an error names the template's own line. */
#ifndef NNCC_EMIT_TEMPLATE_H
#define NNCC_EMIT_TEMPLATE_H

#include "emit/embedded.h"
#include "emit/record.h"

typedef struct Templates Templates;

/* Takes the sections of every file whose path ends in `.in`. Closed with the context. */
Templates *open_templates(Context *context, const EmbeddedFile *files);
bool has_section(const Templates *templates, const char *name);
/* The text lives as long as the record. */
const char *render(Templates *templates, const char *name, const Record *record);

#endif
