#include "plan/tuning/names.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#include "base/text.h"
#include "plan/narrow_matrix.h"

/* Between the commas, without the spaces around them. None is empty. */
static Strings parts_of(Context *context, const char *name) {
    const Strings items = split_at_commas(context, name);
    Strings parts = {0};
    EACH (item, items) {
        const Strings words = split_words(context, *item);
        if (words.count) PUSH(context, parts, join(context, words, " "));
    }
    return parts;
}

static void append_sizes(Text *text, const char *before, const int64_t *sizes, int count) {
    for (int i = 0; i < count; i++) append(text, "%s%" PRId64, i ? "x" : before, sizes[i]);
}

static void append_unless_all(Text *text, const char *before, const int64_t *sizes, int count,
                              int64_t usual) {
    bool is_usual = true;
    for (int i = 0; i < count; i++) is_usual &= sizes[i] == usual;
    if (!is_usual) append_sizes(text, before, sizes, count);
}

/* Its sizes, and its axes that are longer than 1 as they nest in memory, the outermost first. */
static void append_factor(Text *text, const char *before, Layouts *layouts, const Node *factor) {
    const Shape shape = factor->shape;
    append_sizes(text, before, shape.size, shape.rank);
    if (ranged_axes(shape)) append(text, "/upto%x", ranged_axes(shape));
    if (factor->primitive == NARROW) {
        append(text, "/int%d", factor->narrow->bits);
        return;
    }
    if (factor->stage < STAGE_CALL) {
        append(text, "/packed");
        return;
    }
    const Strides strides = natural_strides(layouts, factor);
    append(text, "%s", long_axes(shape) ? "/" : "");
    for (Axes left = long_axes(shape); left;) {
        const int outermost = outermost_axis(strides, left);
        append(text, "%x", outermost);
        left &= ~axis_bit(outermost);
    }
}

const char *name_product(Layouts *layouts, const Node *node) {
    Text text = {.context = layouts->graph->context};
    append(&text, "%s %s", primitive_names[node->primitive], dtypes[node->dtype].name);
    append_factor(&text, " ", layouts, node->input[0]);
    append_factor(&text, " * ", layouts, node->input[1]);
    append_sizes(&text, " = ", node->shape.size, node->shape.rank);
    if (node->primitive == MATMUL) return text_string(&text);

    const Convolution *geometry = node->convolution;
    const int rank = node->shape.rank - 2;
    append_unless_all(&text, " stride ", geometry->stride, rank, 1);
    append_unless_all(&text, " dilation ", geometry->dilation, rank, 1);
    append_unless_all(&text, " pad ", geometry->before, rank, 0);
    append_unless_all(&text, " groups ", &geometry->groups, 1, 1);
    return text_string(&text);
}

static void append_access(Text *text, const char *verb, const Nest *nest, const Access *access) {
    append(text, " %s %s", verb, dtypes[access->buffer->dtype].name);
    for (int axis = 0; axis < nest->shape.rank; axis++)
        if (nest->shape.size[axis] != 1) append(text, " %" PRId64, access->address.step[axis]);
}

const char *name_nest(Context *context, const Nest *nest) {
    Text work = {.context = context}, sizes = {.context = context};
    EACH (term, nest->terms) {
        if (term->kind == TERM_LOAD) append_access(&work, "load", nest, &term->access);
        if (term->kind == TERM_APPLY || term->kind == TERM_REDUCE)
            append(&work, " %s", functions[term->function].name);
    }
    EACH (write, nest->writes) append_access(&work, "write", nest, &write->access);
    for (int axis = 0; axis < nest->shape.rank; axis++) {
        const bool is_inner = has_axis(nest->reduced, axis);
        if (nest->shape.size[axis] == 1) continue;
        append_item(&sizes, "x", "%s%" PRId64 "%s", is_inner ? "(" : "", nest->shape.size[axis],
                    is_inner ? ")" : "");
    }
    return format(context, "loops %s %08" PRIx32, sizes.length ? text_string(&sizes) : "1",
                  XXH32(text_string(&work), work.length, 0));
}

const char *name_schedule(Context *context, const Schedule *schedule) {
    Text text = {.context = context};
    append(&text, "%s", schedule->algorithm);
    const bool says_layout = !schedule->method->has_fixed_axes;
    if (schedule->form) append(&text, ", %s", schedule->form);
    if (says_layout && schedule->panel) append(&text, ", axis %d", schedule->vector_axis);
    if (schedule->panel) append(&text, ", panel %" PRId64, schedule->panel);
    if (says_layout && schedule->arranged[RIGHT].in_panels) append(&text, ", packed");
    if (schedule->padded_size)
        append(&text, ", runs %" PRId64, schedule->padded_size);
    else if (schedule->arranged[LEFT].is_copied)
        append(&text, ", copied");
    if (schedule->split) append(&text, ", split %" PRId64, schedule->split);
    if (schedule->variant) append(&text, ", %s", schedule->variant);
    return text_string(&text);
}

static bool part_matches(const char *part, const char *wanted) {
    if (!starts_with(part, wanted)) return false;
    const char *rest = part + strlen(wanted);
    const bool ends_in_number = rest[-1] >= '0' && rest[-1] <= '9';
    return !*rest || (!ends_in_number && !rest[strspn(rest, " 0123456789")]);
}

bool schedule_matches(Context *context, const Schedule *schedule, const char *wanted) {
    const Strings parts = parts_of(context, name_schedule(context, schedule));
    const Strings wanted_parts = parts_of(context, wanted);
    EACH (wanted_part, wanted_parts) {
        bool found = false;
        EACH (part, parts) found |= part_matches(*part, *wanted_part);
        if (!found) return false;
    }
    return true;
}
