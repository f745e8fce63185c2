/* Variables such as CC and CFLAGS, read as the shell under Make would: split at blanks, with quotes
 * and backslashes. Nothing is expanded.
 *
 * The words are for a tool that runs in another folder, so a relative path to something that exists
 * is made absolute: a whole word, or what follows -I, -L, -B or an option's `=`. */
#ifndef NNCC_TOOLCHAIN_ENVIRONMENT_H
#define NNCC_TOOLCHAIN_ENVIRONMENT_H

#include "base/context.h"

/* A program and its first arguments: `default_program` where the variable is unset or blank. */
Strings environment_command(Context *context, const char *variable, const char *default_program);
Strings environment_flags(Context *context, const char *variable);

#endif
