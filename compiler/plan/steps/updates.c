/* The new value of an inout is planned as a buffer of its own. It can be the inout's memory if no
 * step reads the old value after the first write, but at the very element that it then writes.
 * Otherwise it moves to the workspace, and is copied over at the end. */
#include "plan/passes.h"

typedef struct {
    Buffer *buffer;
    int first_step;
    bool needs_copy;
} Update;

static bool is_old_value(const Buffer *buffer) {
    return buffer->region == IN_ARGUMENT && buffer->argument->role == ROLE_INOUT &&
           !buffer->is_update;
}

static bool writes_over(const Write *write, const Access *read) {
    return write->access.buffer->is_update &&
           write->access.buffer->argument == read->buffer->argument && is_old_value(read->buffer) &&
           same_affine(&write->access.address, &read->address);
}

/* Whether the step copies the old value to the new, as the one before a scatter does. */
static bool only_carries_over(const Step *step) {
    const Nest *nest = &step->nest;
    return nest->writes.count == 1 && nest->terms.count == 1 &&
           nest->terms.items[0].kind == TERM_LOAD && !nest->terms.items[0].guards &&
           writes_over(&nest->writes.items[0], &nest->terms.items[0].access);
}

static bool is_safe_in_place(const Nest *nest, const Access *read) {
    if (nest->lookup_count || is_factor(nest, read)) return false;
    EACH (write, nest->writes)
        if (writes_over(write, read)) return true;
    return false;
}

static Step copy_back(Context *context, Buffer *temporary, const Step *writer) {
    const Argument *argument = temporary->argument;
    Buffer *inout = duplicate(context, temporary, sizeof *temporary);
    temporary->region = IN_WORKSPACE;
    temporary->is_update = false;
    Step step = {{.shape = argument->shape}, .layers = writer->layers};
    Affine address = address_of(same_coordinates().of, argument->strides, argument->shape.rank);
    if (argument->is_compact) {
        step.nest.shape = SHAPE(size_over(argument->shape, ~0U));
        address = variable(0);
    }
    add_write(context, &step.nest, (Access){inout, address},
              add_load(context, &step.nest, (Access){temporary, address}, 0));
    merge_axes(context, &step.nest);
    return step;
}

void resolve_updates(Context *context, Steps *steps) {
    LIST(Update) updates = {NEW(context, Update), 1, 1}; /* by the argument's position */
    for (int index = 0; index < steps->count; index++) {
        Step *step = &steps->items[index];
        if (only_carries_over(step)) continue;
        EACH (write, step->nest.writes) {
            Buffer *buffer = write->access.buffer;
            if (!buffer->is_update) continue;
            while (updates.count <= buffer->argument->position) PUSH(context, updates, (Update){0});
            Update *update = &updates.items[buffer->argument->position];
            if (!update->buffer) *update = (Update){buffer, index, false};
        }
        const Accesses reads = reads_of(context, &step->nest);
        EACH (read, reads) {
            const Buffer *buffer = (*read)->buffer;
            if (!is_old_value(buffer) || buffer->argument->position >= updates.count) continue;
            Update *update = &updates.items[buffer->argument->position];
            if (update->buffer)
                update->needs_copy |=
                    update->first_step < index || !is_safe_in_place(&step->nest, *read);
        }
    }

    Steps copies = {0}, kept = {0};
    EACH (update, updates)
        if (update->needs_copy)
            PUSH(context, copies,
                 copy_back(context, update->buffer, &steps->items[update->first_step]));
    EACH (step, *steps)
        if (!only_carries_over(step)) PUSH(context, kept, *step);
    EACH (step, copies) PUSH(context, kept, *step);
    *steps = kept;
}
