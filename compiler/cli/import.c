/* nncc import */
#include "cli/commands.h"

void command_import(Context *context, const Options *options) {
    (void)options;
    fail_usage(context, "this build has no ONNX importer");
}
