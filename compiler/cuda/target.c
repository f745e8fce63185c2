/* The targets' names. */
#include <ctype.h>
#include <stdlib.h>

#include "base/text.h"
#include "cuda/cuda.h"
#include "cuda/schedules.h"

enum { OLDEST = 75, NEWEST = 999 };

const char cuda_target_names[] = "sm_75 sm_80 sm_86 sm_89 sm_90 sm_100 sm_120";

static void add_architecture(Context *context, Gpu *gpu, int number) {
    EACH (known, gpu->architectures)
        if (*known == number) return;
    PUSH(context, gpu->architectures, number);
    SORT(gpu->architectures, a, b, a < b);
    /* A list has one plan, which is made for its oldest member. */
    gpu->target.tuning_name = format(context, "sm_%d", gpu->architectures.items[0]);
}

const Target *find_cuda_target(Context *context, const char *name) {
    Gpu *gpu = NEW(context, Gpu);
    gpu->target = (Target){.name = format(context, "%s", name),
                           .schedules = cuda_schedules,
                           .step_schedules = cuda_step_schedules,
                           .count_slabs = cuda_count_slabs,
                           .cuts_edges = cuda_cuts_edges};
    for (char *end = NULL;; name = end + 1) {
        if (!starts_with(name, "sm_") || !isdigit((unsigned char)name[3])) return NULL;
        const long number = strtol(name + 3, &end, 10);
        if (number < OLDEST || number > NEWEST) return NULL;
        add_architecture(context, gpu, (int)number);
        if (*end != ',') return *end ? NULL : &gpu->target;
    }
}
