/* The steps of a plan: what each computes, over what space, and from and to which memory. */
#include "plan/attention.h"
#include "plan/lower/product.h"
#include "plan/tuning/names.h"
#include "report/description.h"

static const char *const region_names[] = {[IN_ARGUMENT] = "argument",
                                           [IN_CONSTANTS] = "constants",
                                           [IN_PACKED] = "packed",
                                           [IN_WORKSPACE] = "workspace"};

static const char *kind_of(const Step *step) {
    if (step->fault != FAULT_NONE) return "check";
    if (is_attention(&step->nest)) return "attention";
    if (step->nest.product) return "product";
    EACH (term, step->nest.terms)
        if (term->kind == TERM_REDUCE) return "reduce";
    return "map";
}

/* No tensor's name holds a per cent sign. */
static const char *buffer_name(Describer *describer, const Buffer *buffer) {
    if (buffer->region == IN_ARGUMENT) return buffer->argument->name;
    const char *name = name_of(describer, buffer);
    if (name) return name;
    return give_name(describer, buffer,
                     format(describer->context, "%%%d", describer->buffer_count++));
}

double step_operations(const Step *step) {
    const Nest *nest = &step->nest;
    const double terms = nest->product ? (double)larger(nest->product->schedule->terms, 1) : 0;
    double operations = 2 * terms * (double)count_of(nest->shape);
    if (is_attention(nest)) {
        const AttentionAxes axes = attention_axes(nest->shape);
        operations = operations / (double)nest->shape.size[axes.value] *
                     (1 + (double)value_length(nest) / (double)nest->shape.size[axes.depth]);
    }
    EACH (term, nest->terms) {
        if (term->kind == TERM_APPLY) operations += (double)count_over(nest->shape, term->varies);
        if (term->kind == TERM_REDUCE) operations += (double)count_of(nest->shape);
    }
    return operations;
}

double step_traffic(Context *context, Step *step) {
    const Accesses accesses = accesses_of(context, &step->nest);
    double bytes = 0;
    EACH (access, accesses) {
        const Buffer *buffer = (*access)->buffer;
        const int64_t touched =
            count_over(step->nest.shape, axes_in(&step->nest, &(*access)->address));
        const NestProduct *product = step->nest.product;
        /* Only unusual data needs another product's third tensor. */
        if (product && *access == &product->extra && !is_attention(&step->nest)) continue;
        const bool is_packed =
            product && product->schedule->arranged[RIGHT].in_panels && *access == &product->right;
        bytes += (double)(is_packed ? buffer->count : smaller(touched, buffer->count)) *
                 dtypes[buffer->dtype].size;
    }
    return bytes;
}

static json_t *new_access(Describer *describer, const Nest *nest, const Access *access) {
    const Buffer *buffer = access->buffer;
    const Affine *address = &access->address;
    json_t *entry = json_pack("{s:s, s:s, s:s, s:I}", "name", buffer_name(describer, buffer),
                              "region", region_names[buffer->region], "dtype",
                              dtypes[buffer->dtype].name, "count", (json_int_t)buffer->count);
    if (buffer->region == IN_PACKED || buffer->region == IN_WORKSPACE)
        json_object_set_new(entry, "offset", json_integer(buffer->offset));
    json_object_set_new(entry, "start", new_size(describer->context, start_of(address)));
    json_object_set_new(entry, "strides", new_integers(address->step, nest->shape.rank));
    json_object_set_new(entry, "loop_stride", json_integer(address->step[ITERATION]));
    json_object_set_new(entry, "indexed", json_boolean(variables_of(address) >> FIRST_LOOKUP));
    return entry;
}

static json_t *new_schedule(Context *context, const Schedule *schedule) {
    json_t *entry = json_pack("{s:s, s:s, s:s, s:o}", "name", name_schedule(context, schedule),
                              "algorithm", schedule->algorithm, "kind",
                              schedule->form ? schedule->form : schedule->method->kind, "cycles",
                              new_real(schedule->cycles));
    if (schedule->method->lower && schedule->method->lower != lower_to_sum)
        add_fields(entry, json_pack("{s:i, s:I, s:b}", "vector_axis", schedule->vector_axis,
                                    "panel", (json_int_t)schedule->panel, "packed",
                                    schedule->arranged[RIGHT].in_panels));
    if (schedule->split) json_object_set_new(entry, "split", json_integer(schedule->split));
    if (schedule->summary) json_object_set_new(entry, "summary", json_string(schedule->summary));
    return entry;
}

static void describe_schedules(Context *context, const Step *step, json_t *entry) {
    json_t *array = add_array(entry, "schedules");
    EACH (schedule, step->schedules) json_array_append_new(array, new_schedule(context, schedule));
    /* An epilogue may have kept apart axes that were merged when the tiles were priced. */
    if (step->schedules.count && step->summary)
        json_object_set_new(json_array_get(array, 0), "summary", json_string(step->summary));
    const Choice *choice = step->loops_choice ? step->loops_choice : step->product_choice;
    if (!choice) return;
    const Schedule *taken = &choice->candidates.items[choice->taken];
    /* A product that became a plain reduction has left its ranking with its choice alone. */
    if (is_plain_sum(step)) {
        json_array_append_new(array, new_schedule(context, taken));
        EACH (other, choice->candidates)
            if (other != taken) json_array_append_new(array, new_schedule(context, other));
    }
    const bool is_tuned =
        choice->entry && same_text(choice->entry->schedule, name_schedule(context, taken));
    if (is_tuned && json_array_size(array))
        json_object_set_new(entry, "tuned_for", new_text(context, choice->entry->model));
}

static void describe_step(Describer *describer, Step *step, int loop, json_t *entry) {
    Context *context = describer->context;
    Nest *nest = &step->nest;
    json_object_set_new(entry, "kind", json_string(kind_of(step)));
    json_t *layers = add_array(entry, "layers");
    EACH (layer, step->layers) {
        const char *name = name_of(describer, *layer); /* a declaration has none */
        json_array_append_new(layers, new_text(context, name ? name : (*layer)->operation));
    }
    const json_int_t repeats = step->loop ? step->loop->count.bound : 1;
    json_object_set_new(entry, "loop",
                        step->loop ? json_pack("{s:i, s:o}", "index", loop, "count",
                                               new_size(context, step->loop->count))
                                   : json_null());
    json_object_set_new(entry, "sizes", new_shape(context, nest->shape));
    json_t *reduced = add_array(entry, "inner_axes");
    for (int axis = 0; axis < nest->shape.rank; axis++)
        if (has_axis(nest->reduced, axis)) json_array_append_new(reduced, json_integer(axis));
    json_object_set_new(entry, "operations", new_real(step_operations(step) * (double)repeats));
    json_object_set_new(entry, "bytes", new_real(step_traffic(context, step) * (double)repeats));

    const Accesses accesses = reads_of(context, nest);
    json_t *reads = add_array(entry, "reads"), *writes = add_array(entry, "writes");
    EACH (read, accesses) json_array_append_new(reads, new_access(describer, nest, *read));
    EACH (write, nest->writes)
        json_array_append_new(writes, new_access(describer, nest, &write->access));
    describe_schedules(context, step, entry);
}

void describe_steps(Describer *describer, Steps steps, json_t *array) {
    const Loop *last = NULL;
    int loop = -1;
    EACH (step, steps) {
        loop += step->loop && step->loop != last;
        last = step->loop;
        describe_step(describer, step, loop, add_object(array, NULL));
    }
}
