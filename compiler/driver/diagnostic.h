/* How a failure or a warning reads on standard error. */
#ifndef NNCC_DRIVER_DIAGNOSTIC_H
#define NNCC_DRIVER_DIAGNOSTIC_H

#include "base/context.h"

/* "file:line", "file", or "nncc" where there is no file. */
const char *format_location(Context *context, Location location);
/* The place and the cause on one line, then the source line, then the notes. One whose
 * outcome is SUCCESS is a warning. */
const char *format_diagnostic(Context *context, Diagnostic diagnostic);
void print_diagnostic(Diagnostic diagnostic);
PRINTF_LIKE(3) void warn(Context *context, Location location, const char *form, ...);

#endif
