/* The commands. Each is a row of `commands` and a file that holds its function. */
#ifndef NNCC_CLI_COMMANDS_H
#define NNCC_CLI_COMMANDS_H

#include "driver/options.h"

typedef struct {
    const char *name;
    void (*perform)(Context *context, const Options *options);
    const char *operands; /* "SPEC" for one, "SPEC..." for one or more */
    const char *options;  /* the names of those that it takes, with spaces between */
    const char *summary, *example;
} Command;

/* Ends with a null name. */
extern const Command commands[];

/* Fails unless there is one. */
const Command *find_command(Context *context, const char *name);

void command_build(Context *context, const Options *options);
void command_cache(Context *context, const Options *options);
void command_import(Context *context, const Options *options);
void command_run(Context *context, const Options *options);
void command_verify(Context *context, const Options *options);
void command_bench(Context *context, const Options *options);
void command_tune(Context *context, const Options *options);
void command_inspect(Context *context, const Options *options);

#endif
