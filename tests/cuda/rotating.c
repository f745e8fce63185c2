/* Stands between the planner and the CUDA targets' schedules. Each time that it meets one list, it
 * makes the next of them free. So enough copies of a kernel use every schedule of its steps. */
#include "cuda/schedules.h"

Schedules __real_cuda_schedules(const Target *target, Context *context, const Problem *problem);
Schedules __real_cuda_step_schedules(const Target *target, Context *context, const Nest *nest);

/* A list is known by its costs. */
typedef struct {
    double total;
    int turn;
} Met;

static Schedules rotated(Context *context, Schedules schedules) {
    static LIST(Met) lists;
    double total = 0;
    EACH (schedule, schedules) total += schedule->cycles;
    int index = 0;
    while (index < lists.count && lists.items[index].total != total) index++;
    /* Lists start at different places, for specs that have no copies. */
    if (index == lists.count) PUSH(context, lists, (Met){total, index});
    schedules.items[lists.items[index].turn++ % schedules.count].cycles = 0;
    return schedules;
}

Schedules __wrap_cuda_schedules(const Target *target, Context *context, const Problem *problem) {
    return rotated(context, __real_cuda_schedules(target, context, problem));
}

Schedules __wrap_cuda_step_schedules(const Target *target, Context *context, const Nest *nest) {
    return rotated(context, __real_cuda_step_schedules(target, context, nest));
}
