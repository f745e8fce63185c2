/* Trains the network of fashion_mnist.lua, measures it on the test images and saves its weights.
 * All the arithmetic is in the generated kernels; this file chooses what they see. */
#include <math.h>
#include <string.h>

#include "dataset.h"
#include "fail.h"
#include "options.h"
#include "save.h"
#include "step.h"

enum { REPORTS_PER_EPOCH = 4 };

/* The learning rate falls in a straight line from this to zero. */
static const double first_rate = 0.02;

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
    return step_take(network);
}

/* Every process shuffles alike, and takes its own part of each batch. The examples that do not fill
 * a batch sit an epoch out. */
static void train(Network *network, Team team, const Dataset *data, int epochs) {
    const size_t batch = team.count * network->batch, steps = data->count / batch;
    if (!steps) fail("%zu training images do not fill a batch of %zu", data->count, batch);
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
                loss +=
                    learn(network, data, order + step * batch + team.rank * network->batch, rate);
            }
            if (!isfinite(loss)) fail("the training diverged: its loss is %f", loss);
            steps_check(network);
            if (team.rank != 0) continue;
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

static void test_and_save(Network *network, const Dataset *test, const char *path) {
    const size_t correct = count_correct(network, test);
    printf("test accuracy %.2f%% (%zu of %zu)\n", 100.0 * correct / test->count, correct,
           test->count);
    save_weights(path, &predict_kernel, network->predict);
    printf("saved %s\n", path);
}

int main(int count, char **words) {
    const Options options = options_parse(count, words);
    Network network = network_open(options.threads);
    const Team team = steps_start(&network);
    Dataset training = dataset_read(options.folder, "train");
    Dataset test = dataset_read(options.folder, "t10k");

    train(&network, team, &training, options.epochs);
    if (team.rank == 0) test_and_save(&network, &test, options.output);

    steps_stop();
    network_close(&network);
    dataset_free(&test);
    dataset_free(&training);
    return EXIT_SUCCESS;
}
