/* Dependencies in Make's syntax, as `cc -MD -MP` writes them. */
#ifndef NNCC_CLI_DEPFILE_H
#define NNCC_CLI_DEPFILE_H

#include "base/text.h"

/* Each source also gets an empty rule, so that Make goes on when one has been deleted. */
Text format_depfile(Context *context, Strings targets, Strings sources);

#endif
