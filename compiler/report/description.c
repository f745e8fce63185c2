#include "report/description.h"

#include <string.h>

#include "driver/diagnostic.h"
#include "emit/interface.h"

const char *name_of(const Describer *describer, const void *thing) {
    return find_name(&describer->names, format(describer->context, "%p", thing));
}

const char *give_name(Describer *describer, const void *thing, const char *name) {
    add_name(describer->context, &describer->names, format(describer->context, "%p", thing), name);
    return name;
}

static json_t *new_argument(Context *context, const Argument *argument) {
    json_t *entry =
        json_pack("{s:s, s:s, s:s, s:o, s:o}", "name", argument->name, "role",
                  role_names[argument->role], "dtype", dtypes[argument->dtype].name, "shape",
                  new_shape(context, argument->shape), "strides",
                  argument->is_compact ? new_shape(context, shown_strides(argument))
                                       : new_integers(argument->strides.of, argument->shape.rank));
    const Range range = range_of_size(argument->value);
    if (argument->is_size)
        json_object_set_new(entry, "range", new_integers((int64_t[]){range.low, range.high}, 2));
    return entry;
}

static void describe_kernel(Describer *describer, const Plan *plan, KernelSizes sizes,
                            json_t *description) {
    Context *context = describer->context;
    const Kernel *kernel = plan->kernel;
    json_object_set_new(description, "name", new_text(context, kernel->name));
    json_object_set_new(description, "location",
                        new_text(context, format_location(context, kernel->location)));
    json_object_set_new(description, "workspace_size", json_integer(sizes.workspace));
    json_object_set_new(description, "workspace_per_thread",
                        json_integer(sizes.workspace_per_thread));
    json_object_set_new(description, "live_peak", json_integer(plan->live_peak));
    json_object_set_new(description, "packed_size", json_integer(sizes.packed));
    json_t *arguments = add_array(description, "arguments");
    EACH (argument, kernel->arguments)
        json_array_append_new(arguments, new_argument(context, *argument));

    describer->buffer_count = 0;
    describe_layers(describer, kernel, description);
    describe_steps(describer, plan->pack, add_array(description, "pack_steps"));
    describe_steps(describer, plan->call, add_array(description, "steps"));
}

json_t *describe_library(Graph *graph, const Generated *generated) {
    Context *context = graph->context;
    Describer describer = {context, .producers = NEW_ARRAY(context, json_t *, graph->node_count)};
    json_t *document = new_document(context);
    json_object_set_new(document, "target", json_string(member_target(generated)->name));
    const LibrarySource *source = &generated->source;
    const size_t code =
        strlen(source->source) + (source->device_source ? strlen(source->device_source) : 0);
    add_fields(document, json_pack("{s:I, s:I}", "source_size", (json_int_t)code, "constants_size",
                                   (json_int_t)source->constants_size));
    json_t *kernels = add_array(document, "kernels");
    for (int i = 0; i < generated->library.kernels.count; i++)
        describe_kernel(&describer, member_plan(generated, i), generated->source.sizes[i],
                        add_object(kernels, NULL));
    return document;
}
