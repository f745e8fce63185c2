/* Picks the kernel for a nest. */
#include "cuda/forms.h"
#include "cuda/kernel.h"

/* The same nest with the right factor's address in elements. It has one panel, or none. */
static Nest *without_panels(Context *context, const Nest *nest) {
    Nest *plain = duplicate(context, nest, sizeof *nest);
    NestProduct *product = plain->product = duplicate(context, nest->product, sizeof *product);
    if (product->panel) product->right.address.step[product->vector_axis] = 1;
    return plain;
}

Launch plan_launch(Context *context, const Target *target, Step *step) {
    const int form = step->schedules.items[0].form;
    if (!step->nest.product)
        return (form < 0 ? plan_transpose : plan_general)(context, &step->nest, form);
    Nest *nest = without_panels(context, &step->nest);
    if (form == UNTILED) return plan_untiled(context, nest);
    return form >= FIRST_SLIDING ? plan_sliding(context, nest)
                                 : plan_tiled(context, gpu_of(target), nest);
}

Schedules cuda_step_schedules(const Target *target, Context *context, const Nest *nest) {
    (void)target;
    Nest copy = *nest;
    Schedules schedules = {0};
    offer_transposes(context, &copy, &schedules);
    offer_general(context, &copy, &schedules);
    return schedules;
}
