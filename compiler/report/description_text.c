/* A description, for reading. */
#include <stdio.h>

#include "report/description.h"

static const char *type_of(Context *context, const json_t *tensor) {
    return format(context, "%s%s", text_at(tensor, "dtype"), shown_at(context, tensor, "shape"));
}

static void print_detail(const char *label, const char *text) {
    if (*text) printf("      %-10s%s\n", label, text);
}

static void print_argument(Context *context, const json_t *argument) {
    printf("    %-7s%s: %s", text_at(argument, "role"), text_at(argument, "name"),
           type_of(context, argument));
    if (json_array_size(json_object_get(argument, "strides")))
        printf(", strides %s", shown_at(context, argument, "strides"));
    if (json_object_get(argument, "range"))
        printf(", a size in %s", shown_at(context, argument, "range"));
    putchar('\n');
}

static const char *format_options(Context *context, json_t *options) {
    Text text = {.context = context};
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(options, key, value) {
        const bool is_tensor = json_object_get(value, "name");
        append_item(&text, ", ", "%s = %s", key,
                    is_tensor ? shown_at(context, value, "name") : shown_at(context, options, key));
    }
    return text_string(&text);
}

static void print_layer(Context *context, const json_t *layer) {
    Text types = {.context = context};
    const Items results = items_at(context, layer, "results");
    EACH (result, results) append_item(&types, ", ", "%s", type_of(context, *result));
    printf("    %s = %s(%s): %s\n", shown_at(context, layer, "name"), text_at(layer, "type"),
           names_at(context, layer, "inputs"), text_string(&types));
    print_detail("at", text_at(layer, "location"));
    print_detail("options", format_options(context, json_object_get(layer, "options")));
    print_detail("feeds", names_at(context, layer, "consumers"));
    if (number_at(layer, "trainable_parameters") > 0)
        print_detail("trainable", shown_at(context, layer, "trainable_parameters"));
}

static const char *format_access(Context *context, const json_t *access) {
    Text text = {.context = context};
    append(&text, "%s: %s x %s in %s", text_at(access, "name"), shown_at(context, access, "count"),
           text_at(access, "dtype"), text_at(access, "region"));
    if (json_object_get(access, "offset"))
        append(&text, " + %s", shown_at(context, access, "offset"));
    if (!same_text(shown_at(context, access, "start"), "0"))
        append(&text, ", from %s", shown_at(context, access, "start"));
    append(&text, ", strides %s", shown_at(context, access, "strides"));
    if (number_at(access, "loop_stride") != 0)
        append(&text, ", %s an iteration", shown_at(context, access, "loop_stride"));
    if (json_is_true(json_object_get(access, "indexed"))) append(&text, ", indexed");
    return text_string(&text);
}

static const char *format_schedule(Context *context, const json_t *schedule) {
    return format(context, "%s, about %.3g cycles", text_at(schedule, "name"),
                  number_at(schedule, "cycles"));
}

static void print_step(Context *context, const json_t *step, int index) {
    printf("    %d %s: %s\n", index, text_at(step, "kind"), names_at(context, step, "layers"));
    const json_t *loop = json_object_get(step, "loop");
    if (json_is_object(loop))
        print_detail("loop", format(context, "%s, %s times", shown_at(context, loop, "index"),
                                    shown_at(context, loop, "count")));
    if (json_array_size(json_object_get(step, "sizes")))
        print_detail("sizes", shown_at(context, step, "sizes"));
    print_detail("reduced", names_at(context, step, "inner_axes"));
    const Items reads = items_at(context, step, "reads"),
                writes = items_at(context, step, "writes");
    EACH (read, reads) print_detail("reads", format_access(context, *read));
    EACH (write, writes) print_detail("writes", format_access(context, *write));
    const Items schedules = items_at(context, step, "schedules");
    EACH (schedule, schedules) {
        print_detail(schedule == schedules.items ? "chosen" : "or",
                     format_schedule(context, *schedule));
        if (schedule == schedules.items && json_object_get(*schedule, "summary"))
            print_detail("as", text_at(*schedule, "summary"));
    }
    if (json_object_get(step, "tuned_for")) print_detail("tuned for", text_at(step, "tuned_for"));
}

static void print_steps(Context *context, const char *title, Items steps) {
    if (steps.count) printf("\n  %s\n", title);
    for (int i = 0; i < steps.count; i++) print_step(context, steps.items[i], i);
}

static void print_kernel(Context *context, const json_t *kernel, const char *target) {
    printf("kernel %s (%s), for %s\n", shown_at(context, kernel, "name"),
           text_at(kernel, "location"), target);
    printf("  trainable parameters: %s\n", shown_at(context, kernel, "trainable_parameters"));
    printf("  workspace: %s bytes, and %s for each thread\n",
           shown_at(context, kernel, "workspace_size"),
           shown_at(context, kernel, "workspace_per_thread"));
    printf("  live peak: %s bytes\n", shown_at(context, kernel, "live_peak"));
    printf("  packed: %s bytes\n", shown_at(context, kernel, "packed_size"));

    puts("\n  arguments");
    const Items arguments = items_at(context, kernel, "arguments");
    EACH (argument, arguments) print_argument(context, *argument);
    const Items layers = items_at(context, kernel, "layers");
    if (layers.count) puts("\n  layers");
    EACH (layer, layers) print_layer(context, *layer);
    print_steps(context, "steps of pack", items_at(context, kernel, "pack_steps"));
    print_steps(context, "steps of a call", items_at(context, kernel, "steps"));
}

void print_as_text(Context *context, const json_t *description) {
    const Items kernels = items_at(context, description, "kernels");
    EACH (kernel, kernels) {
        if (kernel != kernels.items) putchar('\n');
        print_kernel(context, *kernel, text_at(description, "target"));
    }
    printf("\nlibrary\n  code: %s bytes of source\n  constants: %s bytes\n",
           shown_at(context, description, "source_size"),
           shown_at(context, description, "constants_size"));
}
