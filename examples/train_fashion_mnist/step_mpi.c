/* Data-parallel training. Each process has all the weights, and computes the gradients of its own
 * part of the batch. Then all add up those gradients, and make the same update. */
#include <mpi.h>
#include <string.h>

#include "fail.h"
#include "step.h"

static void **gradient_arguments, **update_arguments;
static int rank, ranks;

Team steps_start(Network *network) {
    int provided; /* Only the main thread calls MPI, which ends the program if a call fails. */
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    gradient_arguments = network_bind(network, &gradient_step_kernel);
    update_arguments = network_bind(network, &update_step_kernel);
    *(float *)tensors_get(&network->tensors, "ranks") = (float)ranks;
    return (Team){(size_t)rank, (size_t)ranks};
}

static float *add_up(const Tensors *tensors, const char *name) {
    float *values = tensors_get(tensors, name);
    const int count = (int)(tensors_size(tensors, name) / sizeof *values);
    MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    return values;
}

float step_take(Network *network) {
    check(gradient_step_kernel.call(&network->context, NULL, gradient_arguments));
    add_up(&network->tensors, "gradients");
    check(update_step_kernel.call(&network->context, NULL, update_arguments));
    return *add_up(&network->tensors, "loss") / (float)ranks;
}

/* MPI recommends that a sum has the same bits on every rank, but does not promise it. */
void steps_check(const Network *network) {
    for (size_t index = 0; index < predict_kernel.argument_count; index++) {
        const nncc_argument *weight = &predict_kernel.arguments[index];
        if (weight->role != NNCC_WEIGHT) continue;
        void *first = memcpy(allocate(1, weight->size), network->predict[index], weight->size);
        MPI_Bcast(first, (int)weight->size, MPI_BYTE, 0, MPI_COMM_WORLD);
        if (memcmp(first, network->predict[index], weight->size) != 0)
            fail("the ranks 0 and %d have different values in '%s'", rank, weight->name);
        free(first);
    }
}

void steps_stop(void) {
    free(gradient_arguments);
    free(update_arguments);
    MPI_Finalize();
}
