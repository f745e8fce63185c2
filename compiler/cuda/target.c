/* The targets' names. */
#include <ctype.h>
#include <stdlib.h>

#include "base/text.h"
#include "cuda/attention.h"
#include "cuda/cuda.h"
#include "cuda/schedules.h"

enum { OLDEST = 75, NEWEST = 999 };

const char cuda_target_names[] = "sm_75 sm_80 sm_86 sm_89 sm_90 sm_100 sm_120";

static const Target *new_target(Context *context, int architecture) {
    const char *name = format(context, "sm_%d", architecture);
    Gpu *gpu = NEW(context, Gpu);
    *gpu = (Gpu){{.name = name,
                  .tuning_name = name,
                  .schedules = cuda_schedules,
                  .step_schedules = cuda_step_schedules,
                  .count_slabs = cuda_count_slabs,
                  .cuts_edges = cuda_cuts_edges,
                  .needs_all_slabs = true,
                  .stores_halves = true,
                  .inherits_tuning = true,
                  .attention = cuda_attention,
                  .byte_type = U8,
                  .takes_either_byte = true,
                  .takes_narrow_rows = true},
                 architecture,
                 generation_of(architecture)};
    return &gpu->target;
}

Targets find_cuda_targets(Context *context, const char *name) {
    bool is_listed[NEWEST + 1] = {0};
    const Strings names = split_at_commas(context, name);
    Targets targets = {0};
    EACH (member, names) {
        if (!starts_with(*member, "sm_") || !isdigit((unsigned char)(*member)[3])) return targets;
        char *end = NULL;
        const long number = strtol(*member + 3, &end, 10);
        if (*end || number < OLDEST || number > NEWEST) return targets;
        is_listed[number] = true;
    }
    for (int number = NEWEST; number >= OLDEST; number--)
        if (is_listed[number]) PUSH(context, targets, new_target(context, number));
    return targets;
}

int member_for(Targets targets, int architecture) {
    for (int i = 0; i < targets.count; i++)
        if (gpu_of(targets.items[i])->architecture <= architecture) return i;
    return -1;
}
