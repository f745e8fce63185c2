#include "cli/commands.h"

#include "base/text.h"

#define MODEL_OPTIONS                                                                              \
    " --weight-arguments --inputs --outputs --constant --input-format --carry --rename"
#define TUNE_OPTIONS                                                                               \
    " --target -D -I --set --kernel --prefix --threads --tuning --algorithm --workspace-limit"     \
    " --check-finite --nvrtc --no-validate --max-instructions --max-seconds --max-memory"          \
    " --max-nodes --weight-type --round-activations --tf32 --optimize" MODEL_OPTIONS
#define SPEC_OPTIONS TUNE_OPTIONS " --tuned-for"

const Command commands[] = {
    {"build", command_build, "SPEC...", "-o --name --emit --embed --depfile --force" SPEC_OPTIONS,
     "Compile specs to a header, C source and a library",
     "nncc build block.lua -D batch=8 -o generated"},
    {"run", command_run, "SPEC", "--in --at --out --force" SPEC_OPTIONS,
     "Compile one kernel and call it on safetensors files",
     "nncc run block.lua --in weights.safetensors --in x.safetensors --out y.safetensors"},
    {"verify", command_verify, "SPEC", "--in --at --seed --tolerance --json" SPEC_OPTIONS,
     "Check every kernel against the reference evaluator, in TAP",
     "nncc verify block.lua --target generic --threads 4"},
    {"bench", command_bench, "SPEC", "--in --at --seed --json" SPEC_OPTIONS,
     "Time every kernel, and each of its steps", "nncc bench block.lua -D batch=8 --threads 2"},
    {"inspect", command_inspect, "SPEC", "--in --json --dot" SPEC_OPTIONS,
     "Show the layers, and the steps that they became",
     "nncc inspect block.lua --dot | dot -Tsvg -o block.svg"},
    {"tune", command_tune, "SPEC",
     "--in --at --seed --tolerance --budget --json --force" TUNE_OPTIONS,
     "Time each step's schedules, and keep the fastest in a tuning file",
     "nncc tune block.lua -D batch=8 --tuning block.tuning"},
    {"import", command_import, "MODEL", "-o --force" MODEL_OPTIONS,
     "Write an ONNX model as a Lua spec, beside its weights",
     "nncc import resnet18.onnx -o imported"},
    {"cache", command_cache, "show | clear | fill SPEC...", "--cache --json" SPEC_OPTIONS,
     "Show or clear the JIT's cache, or fill it for a machine that cannot compile",
     "nncc cache fill block.lua -D batch=8 --target avx2 --cache shipped"},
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
