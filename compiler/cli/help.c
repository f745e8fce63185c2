#include "cli/help.h"

#include <stdio.h>

#include "driver/backend.h"

void print_overview(void) {
    puts("nncc compiles neural networks to C or CUDA, for their exact shapes.\n"
         "A SPEC is a Lua file or an ONNX model.\n\n"
         "usage: nncc COMMAND [OPTION...]\n"
         "       nncc COMMAND --help\n"
         "       nncc --version");
    for (const Command *command = commands; command->name; command++)
        printf("\n  %-9s%s\n  %-9s$ %s\n", command->name, command->summary, "", command->example);
    puts("\nExit status: 0 done; 1 the spec or the data is wrong, or a check failed; 2 usage;\n"
         "3 the toolchain or the system failed.");
}

void print_command_help(Context *context, const Command *command) {
    printf("usage: nncc %s %s [OPTION...]\n\n%s:\n  $ %s\n\nOptions:\n", command->name,
           command->operands, command->summary, command->example);
    for (const Option *option = option_table; option->name; option++) {
        if (!has_word(command->options, option->name)) continue;
        const char *form =
            format(context, "%s %s", option->name, option->value ? option->value : "");
        printf("  %-25s %s", form, option->summary);
        if (option->fallback) printf(" (default: %s)", option->fallback);
        putchar('\n');
    }
    if (has_word(command->options, "--target"))
        printf("\nTargets: %s; and for `run`, reference.\n",
               join(context, target_names(context), ", "));
}
