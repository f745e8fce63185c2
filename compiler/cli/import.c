/* nncc import */
#include "onnx/import.h"

#include <string.h>
#include <unistd.h>

#include "cli/commands.h"
#include "driver/outputs.h"
#include "driver/signals.h"

typedef struct {
    Import import;
    const char *folder;
    Strings files_read;
} Delivery;

static void write_import(Context *context, void *argument) {
    const Delivery *delivery = argument;
    const Import *import = &delivery->import;
    const char *stem = path_in(context, delivery->folder, import->stem);
    const char *spec = format(context, "%s.lua", stem),
               *weights = format(context, "%s.safetensors", stem);
    protect_sources(context, delivery->files_read, spec, "-o");
    protect_sources(context, delivery->files_read, weights, "-o");
    /* A published model often has its checkpoint beside it, under just that name. */
    if (access(weights, F_OK) == 0 && access(spec, F_OK) != 0)
        fail(context, (Location){weights, 0},
             "the file would be replaced, and no spec beside it shows that an import wrote it; "
             "remove it, or choose another folder with -o");
    make_output_folder(context, delivery->folder);
    Staging *staging = start_staging(context);
    check_status(context, NOWHERE, stage_bytes(staging, spec, import->spec, strlen(import->spec)));
    check_status(
        context, NOWHERE,
        stage_safetensors(staging, weights, import->tensors.items, (size_t)import->tensors.count));
    check_status(context, NOWHERE, staging_commit(staging));
}

void command_import(Context *context, const Options *options) {
    const char *path = options->operands.items[0];
    const Import import = import_onnx_file(context, path, options->spec.weight_arguments);
    Delivery delivery = {import, options->output_folder, import.data_files};
    PUSH(context, delivery.files_read, path);
    with_temporary_files(context, write_import, &delivery);
}
