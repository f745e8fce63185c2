/* What `pack` writes and a call reads goes to `packed`, in order of use. The other buffers share
 * the workspace, according to their lifetimes. */
#include "plan/passes.h"
#include "plan/steps/offsets.h"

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

/* `pack` and a call never run together, so each has the whole workspace. */
static void allocate_workspace(Context *context, Plan *plan, Steps steps) {
    const Buffers buffers = find_lifetimes(context, steps);
    work_in_place(context, steps);
    Buffers owners = {0};
    Lifetimes blocks = {0};
    EACH (entry, buffers) {
        Buffer *buffer = *entry;
        if (buffer->host) continue;
        PUSH(context, owners, buffer);
        PUSH(context, blocks,
             (Lifetime){size_of(buffer), buffer->first_step, .last = buffer->last_step});
    }
    plan->live_peak = larger(plan->live_peak, live_peak(context, blocks));
    plan->workspace_size = larger(plan->workspace_size, assign_offsets(context, blocks));
    for (int i = 0; i < blocks.count; i++) owners.items[i]->offset = blocks.items[i].offset;
}

void allocate_buffers(Context *context, Plan *plan) {
    plan->packed_size = allocate_packed(context, plan->call);
    allocate_workspace(context, plan, plan->pack);
    allocate_workspace(context, plan, plan->call);
    if (larger(plan->workspace_size, plan->packed_size) >= INT64_C(1) << 62)
        fail(context, plan->kernel->location,
             "the kernel's memory is too large to address (the limit is 2^62 bytes)");
}
