/* The files that people mistake for models and weights. */
#ifndef NNCC_SYSTEM_FORMATS_H
#define NNCC_SYSTEM_FORMATS_H

#include <stdbool.h>

#include "system/files.h"

/* What the bytes are, to follow "it is", or null. Ask only once they have failed to parse: a good
 * file can begin like another format's magic. */
const char *describe_format(Span bytes);
bool is_utf16(Span bytes);

#endif
