/* `--help`, printed from the tables of commands and options. */
#ifndef NNCC_CLI_HELP_H
#define NNCC_CLI_HELP_H

#include "cli/commands.h"

void print_overview(void);
void print_command_help(Context *context, const Command *command);

#endif
