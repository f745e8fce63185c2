/* First fit, over time. What `pack` writes and a call reads goes to `packed`, in order of use. */
#include <string.h>

#include "plan/passes.h"

typedef LIST(Buffer *) Buffers;

static int64_t size_of(const Buffer *buffer) {
    return round_up(smaller(bytes_of(buffer), INT64_C(1) << 62), BUFFER_ALIGNMENT);
}

static int64_t allocate_packed(Context *context, Steps call) {
    int64_t size = 0;
    EACH (step, call) {
        const Accesses reads = reads_of(context, &step->nest);
        EACH (read, reads) {
            Buffer *buffer = (*read)->buffer;
            if (buffer->region != IN_WORKSPACE || buffer->stage == STAGE_CALL) continue;
            buffer->region = IN_PACKED;
            buffer->offset = size;
            size = saturating_add(size, size_of(buffer));
        }
    }
    return size;
}

/* Steps count from 1 here. A buffer that enters or leaves a loop lives through all of it. */
static Buffers find_lifetimes(Context *context, Steps steps) {
    Buffers buffers = {0};
    for (int index = 0; index < steps.count; index++) {
        const Accesses accesses = accesses_of(context, &steps.items[index].nest);
        EACH (access, accesses) {
            Buffer *buffer = (*access)->buffer;
            if (buffer->region != IN_WORKSPACE) continue;
            if (!buffer->first_step) {
                buffer->first_step = index + 1;
                PUSH(context, buffers, buffer);
            }
            buffer->last_step = index + 1;
        }
    }
    EACH (entry, buffers) {
        int *first = &(*entry)->first_step, *last = &(*entry)->last_step;
        const Loop *leaves = steps.items[*first - 1].loop, *enters = steps.items[*last - 1].loop;
        if (leaves == enters) continue;
        while (leaves && *first > 1 && steps.items[*first - 2].loop == leaves) --*first;
        while (enters && *last < steps.count && steps.items[*last].loop == enters) ++*last;
    }
    return buffers;
}

/* Whether a step is the last to read `buffer`, and only where it then writes, as for a residual. */
static bool is_consumed(Context *context, Nest *nest, int step, const Buffer *buffer) {
    const Access *write = &nest->writes.items[0].access;
    bool consumed = buffer->region == IN_WORKSPACE && buffer->last_step == step &&
                    buffer->dtype == write->buffer->dtype && buffer->count == write->buffer->count;
    const Accesses reads = reads_of(context, nest);
    EACH (read, reads)
        if ((*read)->buffer == buffer)
            consumed &= same_affine(&(*read)->address, &write->address) && !is_factor(nest, *read);
    return consumed;
}

/* A result takes the place of what it consumes, whose lines are then in the cache already. */
static void work_in_place(Context *context, Steps steps) {
    for (int index = 0; index < steps.count; index++) {
        Nest *nest = &steps.items[index].nest;
        const Accesses accesses = accesses_of(context, nest);
        EACH (access, accesses)
            if ((*access)->buffer->host) (*access)->buffer = (*access)->buffer->host;
        if (steps.items[index].loop || nest->writes.count != 1 || nest->lookup_count) continue;
        Access *write = &nest->writes.items[0].access;
        EACH (term, nest->terms) {
            Buffer *result = write->buffer, *old = term->access.buffer;
            if (result->region != IN_WORKSPACE || result->first_step != index + 1) break;
            if (term->kind != TERM_LOAD || old == result ||
                !is_consumed(context, nest, index + 1, old))
                continue;
            old->last_step = result->last_step;
            write->buffer = result->host = old;
        }
    }
}

typedef struct {
    int64_t start, end;
} Gap;

/* The free parts of the workspace, by offset. None touches the next, and the last has no end. */
typedef LIST(Gap) Gaps;

static int64_t take_space(Gaps *gaps, int64_t size) {
    Gap *gap = gaps->items, *last = gap + gaps->count - 1;
    while (gap < last && gap->end - gap->start < size) gap++;
    const int64_t offset = gap->start;
    gap->start = saturating_add(offset, size);
    if (gap < last && gap->start == gap->end) {
        memmove(gap, gap + 1, (size_t)(last - gap) * sizeof *gap);
        gaps->count--;
    }
    return offset;
}

static void free_space(Context *context, Gaps *gaps, Gap freed) {
    if (freed.start == freed.end) return;
    int slot = gaps->count - 1;
    while (slot && gaps->items[slot - 1].start >= freed.end) slot--;
    const bool joins_before = slot && gaps->items[slot - 1].end == freed.start;
    const bool joins_after = gaps->items[slot].start == freed.end;
    if (joins_before) freed.start = gaps->items[slot - 1].start;
    if (joins_after) freed.end = gaps->items[slot].end;

    const int first = slot - joins_before, next = slot + joins_after, rest = gaps->count - next;
    PUSH(context, *gaps, freed); /* for the room */
    memmove(gaps->items + first + 1, gaps->items + next, (size_t)rest * sizeof freed);
    gaps->items[first] = freed;
    gaps->count = first + 1 + rest;
}

static int64_t allocate_workspace(Context *context, Steps steps) {
    const Buffers buffers = find_lifetimes(context, steps);
    work_in_place(context, steps);
    Buffers *starting = NEW_ARRAY(context, Buffers, steps.count + 1),
            *ending = NEW_ARRAY(context, Buffers, steps.count + 1); /* by step */
    EACH (buffer, buffers) {
        if ((*buffer)->host) continue;
        PUSH(context, starting[(*buffer)->first_step], *buffer);
        PUSH(context, ending[(*buffer)->last_step], *buffer);
    }
    Gaps gaps = {0};
    PUSH(context, gaps, (Gap){0, INT64_MAX});
    int64_t size = 0;
    for (int step = 1; step <= steps.count; step++) {
        EACH (entry, starting[step]) {
            Buffer *buffer = *entry;
            buffer->offset = take_space(&gaps, size_of(buffer));
            size = larger(size, saturating_add(buffer->offset, size_of(buffer)));
            if (size >= INT64_C(1) << 62) return size;
        }
        EACH (old, ending[step])
            free_space(context, &gaps, (Gap){(*old)->offset, (*old)->offset + size_of(*old)});
    }
    return size;
}

void allocate_buffers(Context *context, Plan *plan) {
    plan->packed_size = allocate_packed(context, plan->call);
    plan->workspace_size =
        larger(allocate_workspace(context, plan->pack), allocate_workspace(context, plan->call));
    if (larger(plan->workspace_size, plan->packed_size) >= INT64_C(1) << 62)
        fail(context, plan->kernel->location,
             "the kernel's memory is too large to address (the limit is 2^62 bytes)");
}
