#include "graph/caches.h"

#include <string.h>

#include "base/text.h"

/* Whether `other` is a row-major inout that differs from `cache` at most in how long it gets. */
static bool is_same_cache(const Argument *cache, int length_axis, const Argument *other) {
    if (other->role != ROLE_INOUT || other->dtype != cache->dtype ||
        other->shape.rank != cache->shape.rank || !same_text(other->name, cache->name))
        return false;
    for (int axis = 0; axis < cache->shape.rank; axis++)
        if (axis != length_axis && other->shape.size[axis] != cache->shape.size[axis]) return false;
    const Strides dense = row_major(other->shape);
    return other->on_entry || (other->is_compact && other->shape.extent[length_axis] &&
                               memcmp(&dense, &other->strides, sizeof dense) == 0);
}

/* Makes a compact inout one that grows by nothing, so that its strides are fixed. */
static void fix_strides(Graph *graph, Kernel *kernel, Argument *inout) {
    inout->on_entry = &inout->shape;
    inout->is_compact = false;
    EACH (output, kernel->outputs) {
        if ((*output)->argument != inout) continue;
        Node model = **output;
        model.is_compact = false;
        graph->layer = model.layer;
        *output = add_node(graph, model);
    }
}

static void share_cache(Graph *graph, const Argument *cache, int length_axis) {
    LIST(Argument *) uses = {0};
    Shape longest = cache->shape;
    EACH (kernel, graph->kernels)
        EACH (entry, (*kernel)->arguments) {
            Argument *other = *entry;
            if (!is_same_cache(cache, length_axis, other)) continue;
            if (other->is_compact) fix_strides(graph, *kernel, other);
            if (other->shape.size[length_axis] > longest.size[length_axis]) longest = other->shape;
            PUSH(graph->context, uses, other);
        }
    const Strides strides = row_major(longest);
    EACH (use, uses)
        for (int axis = 0; axis < length_axis; axis++)
            (*use)->strides.of[axis] = larger((*use)->strides.of[axis], strides.of[axis]);
}

void share_caches(Graph *graph) {
    EACH (kernel, graph->kernels)
        EACH (entry, (*kernel)->arguments) {
            const Argument *argument = *entry;
            for (int axis = 0; argument->on_entry && axis < argument->shape.rank; axis++)
                if (!same_size(size_at(*argument->on_entry, axis), size_at(argument->shape, axis)))
                    share_cache(graph, argument, axis);
        }
}
