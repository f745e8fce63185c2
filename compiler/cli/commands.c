#include "cli/commands.h"

#include "base/text.h"

#define SPEC_OPTIONS                                                                               \
    " --target -D -I --set --kernel --threads --check-finite --no-validate"                        \
    " --max-instructions --max-seconds --max-memory --max-nodes"

const Command commands[] = {
    {"build", command_build, "SPEC...", "-o --name --emit --prefix --depfile" SPEC_OPTIONS,
     "Compile specs to a header, C source and a library",
     "nncc build block.lua -D batch=8 -o generated"},
    {"run", command_run, "SPEC", "--in --out" SPEC_OPTIONS,
     "Compile one kernel and call it on safetensors files",
     "nncc run block.lua --in weights.safetensors --in x.safetensors --out y.safetensors"},
    {0},
};

const Command *find_command(Context *context, const char *name) {
    Strings names = {0};
    for (const Command *command = commands; command->name; command++) {
        if (same_text(command->name, name)) return command;
        PUSH(context, names, command->name);
    }
    fail_usage(context, "there is no command '%s'%s\nthe commands are: %s",
               printable(context, name), suggestion(context, name, names),
               join(context, names, ", "));
}
