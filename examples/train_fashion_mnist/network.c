#include "network.h"

#include "fail.h"

void check(nncc_status status) {
    if (status != NNCC_OK) fail("%s", nncc_status_text(status));
}

/* The kernels run one at a time, so one workspace serves them all. */
void **network_bind(Network *network, const nncc_kernel *kernel) {
    nncc_context *context = &network->context;
    const size_t size = kernel->workspace_size + context->threads * kernel->workspace_per_thread;
    if (size > context->workspace_size) {
        free(context->workspace);
        context->workspace = allocate(1, size);
        context->workspace_size = size;
    }
    return tensors_bind(&network->tensors, kernel);
}

Network network_open(int threads) {
    Network network = {.context = {.threads = threads, .parallel = nncc_openmp}};
    network.batch = (size_t)predict_kernel.arguments[0].shape[0]; /* of the images */
    network.predict = network_bind(&network, &predict_kernel);
    void **arguments = network_bind(&network, &initialize_kernel);
    check(initialize_kernel.call(&network.context, NULL, arguments));
    free(arguments);
    return network;
}

void network_close(Network *network) {
    free(network->predict);
    free(network->context.workspace);
    tensors_free(&network->tensors);
}
