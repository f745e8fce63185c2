/* Trains the network of fashion_mnist.lua, measures it on the test images and saves its weights.
 * All the arithmetic is in the generated kernels; this file chooses what they see. */
#include <math.h>
#include <string.h>

#include "dataset.h"
#include "fail.h"
#include "fashion_mnist.h"
#include "options.h"
#include "save.h"
#include "tensors.h"

enum { REPORTS_PER_EPOCH = 4 };

/* The learning rate falls in a straight line from this to zero. */
static const double first_rate = 0.02;

typedef struct {
    nncc_context context;
    Tensors tensors;
    void **initialize, **train_step, **predict; /* each kernel's arguments */
    size_t batch;
} Network;

static void check(nncc_status status) {
    if (status != NNCC_OK) fail("%s", nncc_status_text(status));
}

/* The kernels run one at a time, so one workspace serves them all. */
static void **bind_kernel(Network *network, const nncc_kernel *kernel) {
    nncc_context *context = &network->context;
    const size_t size = kernel->workspace_size + context->threads * kernel->workspace_per_thread;
    if (size > context->workspace_size) {
        free(context->workspace);
        context->workspace = allocate(1, size);
        context->workspace_size = size;
    }
    return tensors_bind(&network->tensors, kernel);
}

static Network network_open(int threads) {
    Network network = {.context = {.threads = threads, .parallel = nncc_openmp}};
    network.batch = (size_t)train_step_kernel.arguments[0].shape[0]; /* of the images */
    network.initialize = bind_kernel(&network, &initialize_kernel);
    network.train_step = bind_kernel(&network, &train_step_kernel);
    network.predict = bind_kernel(&network, &predict_kernel);
    check(initialize_kernel.call(&network.context, NULL, network.initialize));
    return network;
}

static void network_close(Network *network) {
    free(network->initialize);
    free(network->train_step);
    free(network->predict);
    free(network->context.workspace);
    tensors_free(&network->tensors);
}

/* Fisher and Yates's shuffle, on a generator of its own so that every system gets one order. */
static void shuffle(size_t *order, size_t count, uint64_t *random) {
    for (size_t left = count; left > 1; left--) {
        *random = *random * 6364136223846793005u + 1442695040888963407u;
        const size_t chosen = (*random >> 32) % left, last = order[left - 1];
        order[left - 1] = order[chosen];
        order[chosen] = last;
    }
}

/* Learns from the batch of examples that `chosen` lists, and returns their loss from before. */
static float learn(Network *network, const Dataset *data, const size_t *chosen, double rate) {
    uint8_t *images = tensors_get(&network->tensors, "images");
    uint8_t *labels = tensors_get(&network->tensors, "labels");
    for (size_t slot = 0; slot < network->batch; slot++) {
        memcpy(images + slot * IMAGE_SIZE, data->images + chosen[slot] * IMAGE_SIZE, IMAGE_SIZE);
        labels[slot] = data->labels[chosen[slot]];
    }
    *(float *)tensors_get(&network->tensors, "rate") = (float)rate;
    check(train_step_kernel.call(&network->context, NULL, network->train_step));
    return *(float *)tensors_get(&network->tensors, "loss");
}

/* The examples that do not fill a batch sit an epoch out. */
static void train(Network *network, const Dataset *data, int epochs) {
    const size_t steps = data->count / network->batch;
    if (!steps) fail("%zu training images do not fill a batch of %zu", data->count, network->batch);
    const size_t period = (steps + REPORTS_PER_EPOCH - 1) / REPORTS_PER_EPOCH;
    size_t *order = allocate(data->count, sizeof *order);
    for (size_t index = 0; index < data->count; index++) order[index] = index;
    uint64_t random = 0;

    for (int epoch = 0; epoch < epochs; epoch++) {
        shuffle(order, data->count, &random);
        for (size_t step = 0; step < steps;) {
            const size_t first = step;
            double loss = 0;
            for (; step < first + period && step < steps; step++) {
                const double rate = first_rate * (1 - (epoch + (double)step / steps) / epochs);
                loss += learn(network, data, order + step * network->batch, rate);
            }
            if (!isfinite(loss)) fail("the training diverged: its loss is %f", loss);
            printf("epoch %d/%d  step %4zu/%zu  loss %.4f\n", epoch + 1, epochs, step, steps,
                   loss / (step - first));
            fflush(stdout);
        }
    }
    free(order);
}

static size_t count_correct(Network *network, const Dataset *data) {
    void *packed = allocate(1, PREDICT_PACKED_SIZE);
    check(predict_kernel.pack(&network->context, packed, PREDICT_PACKED_SIZE, network->predict));
    uint8_t *images = tensors_get(&network->tensors, "images");
    const int64_t *classes = tensors_get(&network->tensors, "classes");
    size_t correct = 0;
    for (size_t first = 0; first < data->count; first += network->batch) {
        /* The rest of a short last batch holds earlier images, whose classes are ignored. */
        const size_t left = data->count - first;
        const size_t count = left < network->batch ? left : network->batch;
        memcpy(images, data->images + first * IMAGE_SIZE, count * IMAGE_SIZE);
        check(predict_kernel.call(&network->context, packed, network->predict));
        for (size_t slot = 0; slot < count; slot++)
            correct += classes[slot] == data->labels[first + slot];
    }
    free(packed);
    return correct;
}

int main(int count, char **words) {
    const Options options = options_parse(count, words);
    Dataset training = dataset_read(options.folder, "train");
    Dataset test = dataset_read(options.folder, "t10k");
    Network network = network_open(options.threads);

    train(&network, &training, options.epochs);
    const size_t correct = count_correct(&network, &test);
    printf("test accuracy %.2f%% (%zu of %zu)\n", 100.0 * correct / test.count, correct,
           test.count);
    save_weights(options.output, &predict_kernel, network.predict);
    printf("saved %s\n", options.output);

    network_close(&network);
    dataset_free(&test);
    dataset_free(&training);
    return EXIT_SUCCESS;
}
