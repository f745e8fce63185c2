/* Picks the kernel for a nest. */
#include "cuda/cost.h"
#include "cuda/kernel.h"

/* The same nest with the right factor's address in elements. It has one panel, or none. */
static Nest *without_panels(Context *context, const Nest *nest) {
    Nest *plain = duplicate(context, nest, sizeof *nest);
    NestProduct *product = plain->product = duplicate(context, nest->product, sizeof *product);
    if (product->panel) product->right.address.step[product->vector_axis] = 1;
    return plain;
}

Launch plan_launch(Context *context, const Target *target, Nest *nest) {
    if (nest->product) {
        nest = without_panels(context, nest);
        return nest->product->form == UNTILED ? plan_untiled(context, nest)
                                              : plan_tiled(context, gpu_of(target), nest);
    }
    Launch launch;
    return plan_transpose(context, nest, &launch) ? launch : plan_general(context, nest);
}
