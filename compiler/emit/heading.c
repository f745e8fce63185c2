#include "emit/heading.h"

#include "emit/c_text.h"
#include "plan/attention.h"
#include "plan/tuning/names.h"

const char *layers_comment(Context *context, Layers layers) {
    enum { SHOWN = 5 };
    if (!layers.count) return "copy";
    Text text = {.context = context};
    for (int i = 0; i < layers.count && i < SHOWN; i++) {
        append_item(&text, ", ", "%s", layers.items[i]->operation);
        if (layers.items[i]->name) append(&text, " '%.40s'", layers.items[i]->name);
    }
    const Location location = layers.items[0]->location;
    append(&text, "%s (%s", layers.count > SHOWN ? "..." : "", base_name(location.file));
    if (location.line > 0) append(&text, ":%d", location.line); /* A model has no lines. */
    append(&text, ")");
    return c_comment(context, text_string(&text));
}

static const char *list_axes(Context *context, Shape shape, Axes axes) {
    Text text = {.context = context};
    for (int axis = 0; axis < shape.rank; axis++)
        if (has_axis(axes & long_axes(shape), axis))
            append_item(&text, ", ", "%s < %s", index_name(context, axis),
                        c_comment(context, format_size(context, size_at(shape, axis), NULL)));
    return text.length ? text.bytes : "none";
}

static bool writes(const Step *step, const Buffer *buffer) {
    EACH (write, step->nest.writes)
        if (write->access.buffer == buffer) return true;
    return false;
}

/* One argument that `pack` made the buffer from, through at most so many steps; or null. */
static const Argument *find_source(Context *context, const Plan *plan, const Buffer *buffer,
                                   int steps) {
    if (buffer->region == IN_ARGUMENT || !steps) return buffer->argument;
    EACH (step, plan->pack) {
        const Accesses reads =
            writes(step, buffer) ? reads_of(context, &step->nest) : (Accesses){0};
        EACH (read, reads) {
            const Argument *source = find_source(context, plan, (*read)->buffer, steps - 1);
            if (source) return source;
        }
    }
    return NULL;
}

static const char *place_of(Context *context, const Plan *plan, const Buffer *buffer) {
    enum { FEW_STEPS = 3 };
    if (buffer->region == IN_CONSTANTS) return "a constant";
    if (buffer->region == IN_WORKSPACE) return "in the workspace";
    const Argument *source = find_source(context, plan, buffer, FEW_STEPS);
    if (!source) return "packed";
    return format(context, "%s '%.40s'",
                  buffer->region == IN_PACKED ? "packed from" : "the argument",
                  c_comment(context, source->name));
}

static const char *role_of(Context *context, const Nest *nest, const Operand *operand) {
    const NestProduct *product = nest->product;
    if (operand->written) return "a result";
    if (is_attention(nest)) {
        const Access *const factors[] = {&product->left, &product->right, &product->extra};
        for (int i = 0; i < COUNT_OF(factors); i++)
            if (operand->buffer == factors[i]->buffer)
                return (const char *[]){"the queries", "the keys", "the values"}[i];
        EACH (mask, product->masks)
            if (operand->buffer == mask->buffer) return "a mask";
    }
    if (product && operand->buffer == product->left.buffer) return "the left factor";
    if (product && operand->buffer == product->right.buffer) return "the right factor";
    if (product && operand->buffer == product->extra.buffer) {
        if (has_table(product)) return "the float for each byte of the left factor";
        return element_size(&product->right) == 1 ? "the right factor's scales"
                                                  : "the right factor, untransformed";
    }
    if (product && product->masks.count && operand->buffer == product->masks.items->buffer)
        return "the right factor's zero points";
    for (int i = 0; i < nest->lookup_count; i++)
        if (nest->terms.items[nest->lookup_term[i]].access.buffer == operand->buffer)
            return "indices";
    EACH (term, nest->terms)
        for (int i = 0; i < term->operand_count; i++)
            if (nest->terms.items[term->operand[i]].access.buffer == operand->buffer)
                return format(context, "an operand of %s", functions[term->function].name);
    return "what is copied";
}

/* A product that became an ordinary reduction has left its schedule with its choice alone. */
static const Schedule *schedule_of(const Step *step) {
    const Choice *choice = step->product_choice;
    if (step->schedules.count) return step->schedules.items;
    return is_plain_sum(step) ? &choice->candidates.items[choice->taken] : NULL;
}

const char *routine_heading(const Plan *plan, Stage stage, const Step *step, const Printer *printer,
                            const char *summary) {
    Context *context = printer->context;
    const Nest *nest = &step->nest;
    Text text = {.context = context};
    append(&text, "/* In %s: %s\n", stage == STAGE_PACK ? "pack" : "a call",
           layers_comment(context, step->layers));
    if (schedule_of(step))
        append(&text, " * Schedule: %s\n", name_schedule(context, schedule_of(step)));
    append(&text, " * Loops: %s\n", summary);
    append(&text, " * Axes: %s\n", list_axes(context, nest->shape, ~nest->reduced));
    if (nest->reduced)
        append(&text, " * Reduced axes: %s\n", list_axes(context, nest->shape, nest->reduced));
    EACH (operand, printer->operands)
        if (operand->buffer)
            append(&text, " * %s: %s, %s\n", operand->name, role_of(context, nest, operand),
                   place_of(context, plan, operand->buffer));
        else
            append(&text, " * %s: the size '%.40s'\n", operand->name,
                   c_comment(context, name_of_size(operand->size)));
    append(&text, " */");
    return text.bytes;
}
