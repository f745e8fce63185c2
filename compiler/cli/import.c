/* nncc import. The spec carries a stamp: a comment with a checksum of its other lines and one of
 * its weights. A later import replaces each file only while it still matches. */
#include "onnx/import.h"

#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"
#include "driver/outputs.h"
#include "driver/signals.h"
#include "emit/constants.h"

#define STAMP_START "\n-- Checksums, by which nncc import sees changes: "

static int by_name(const void *left, const void *right) {
    return strcmp(((const StoredTensor *)left)->name, ((const StoredTensor *)right)->name);
}

/* It depends on neither their order nor their layout in a file. */
static const char *weights_checksum(Context *context, StoredTensors tensors) {
    const size_t count = (size_t)tensors.count;
    tensors.items = duplicate(context, tensors.items, count * sizeof(StoredTensor));
    qsort(tensors.items, count, sizeof(StoredTensor), by_name);
    Text list = {.context = context};
    EACH (tensor, tensors)
        append(&list, "%s %s %s %s\n", tensor->name, stored_dtypes[tensor->dtype].file_name,
               format_integers(context, tensor->shape, tensor->rank),
               checksum_text(context, tensor->data, tensor->size));
    return format(context, "weights %s", checksum_text(context, text_string(&list), list.length));
}

static const char *spec_checksum(Context *context, const char *spec) {
    return format(context, "spec %s", checksum_text(context, spec, strlen(spec)));
}

/* The stamp ends the comment that opens the spec. */
static const char *stamped(Context *context, const char *spec, const char *weights) {
    const char *rest = strstr(spec, "\n\n");
    return format(context, "%.*s" STAMP_START "%s, %s%s", (int)(rest - spec), spec,
                  spec_checksum(context, spec), weights, rest);
}

typedef struct {
    const char *text;  /* without the stamp, and with the line ends that an import writes */
    const char *stamp; /* "" if it has none */
} OldSpec;

static OldSpec read_old_spec(Context *context, const char *path) {
    if (!holds_data(path)) return (OldSpec){"", ""};
    const Text file = load_file(context, NOWHERE, path);
    Text plain = {.context = context};
    for (const char *next = without_byte_order_mark(file.bytes); *next; next++)
        if (!starts_with(next, "\r\n")) append_bytes(&plain, next, 1);
    const char *text = text_string(&plain), *stamp = strstr(text, STAMP_START);
    if (!stamp) return (OldSpec){text, ""};
    const int length = 1 + (int)strcspn(stamp + 1, "\n");
    return (OldSpec){format(context, "%.*s%s", (int)(stamp - text), text, stamp + length),
                     format(context, "%.*s", length, stamp)};
}

/* Null unless the file is of the kind that an import writes. */
static const char *old_weights_checksum(Context *context, const char *path) {
    const Safetensors *file = find_tensor_file(context, path);
    if (!file || safetensors_has_metadata(file)) return NULL;
    const StoredTensors tensors = supported_tensors(context, file);
    return (size_t)tensors.count == safetensors_count(file) ? weights_checksum(context, tensors)
                                                            : NULL;
}

typedef struct {
    Import import;
    const char *folder, *spec_path, *weights_path, *weights_checksum;
} Delivery;

/* A file that no stamp vouches for may still be replaced by the same contents. */
static void protect_changes(Context *context, const Delivery *delivery) {
    const OldSpec old = read_old_spec(context, delivery->spec_path);
    if (holds_data(delivery->spec_path) && !same_text(old.text, delivery->import.spec) &&
        !strstr(old.stamp, spec_checksum(context, old.text)))
        refuse_to_replace(context, delivery->spec_path,
                          *old.stamp
                              ? "which has been edited since it was imported"
                              : "which has no checksum to show that it is an unedited import",
                          "-o");
    if (!holds_data(delivery->weights_path)) return;
    const char *weights = old_weights_checksum(context, delivery->weights_path);
    if (!weights || !(same_text(weights, delivery->weights_checksum) || strstr(old.stamp, weights)))
        refuse_to_replace(context, delivery->weights_path,
                          "which does not hold the weights that an import wrote", "-o");
}

static void write_import(Context *context, void *argument) {
    const Delivery *delivery = argument;
    const StoredTensors tensors = delivery->import.tensors;
    const char *spec = stamped(context, delivery->import.spec, delivery->weights_checksum);
    make_output_folder(context, delivery->folder);
    Staging *staging = start_staging(context);
    check_status(context, NOWHERE, stage_bytes(staging, delivery->spec_path, spec, strlen(spec)));
    check_status(
        context, NOWHERE,
        stage_safetensors(staging, delivery->weights_path, tensors.items, (size_t)tensors.count));
    check_status(context, NOWHERE, staging_commit(staging));
}

void command_import(Context *context, const Options *options) {
    const char *path = options->operands.items[0];
    const Import import = import_onnx_file(context, path, &options->spec.import);
    const char *stem = path_in(context, options->output_folder, import.stem);
    Delivery delivery = {import, options->output_folder, format(context, "%s.lua", stem),
                         format(context, "%s.safetensors", stem),
                         weights_checksum(context, import.tensors)};
    Strings files_read = import.data_files;
    PUSH(context, files_read, path);
    protect_sources(context, files_read, delivery.spec_path, "-o");
    protect_sources(context, files_read, delivery.weights_path, "-o");
    if (!options->force) protect_changes(context, &delivery);
    with_temporary_files(context, write_import, &delivery);
}
