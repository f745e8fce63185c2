/* Usage: race_cuda NNCC SPECS
 * Races nncc against cuDNN on ResNet-50's convolutions, and against cuBLAS on those of its layers
 * that are matrix products. Each row has a process of its own, which takes its memory with it. */
#include <cuda_runtime_api.h>
#include <cudnn.h>
#include <stdio.h>
#include <stdlib.h>

#include "entrant.h"
#include "support.h"
#include "timing.h"

/* Calls go in bursts, so that the wait at the end of each counts for little. */
enum { BURST = 50, ROUNDS = 9 };
static const double turn_seconds = 0.02;

static void run_burst(void *state) {
    const Entrant *entrant = state;
    for (int call = 0; call < BURST; call++) entrant->enqueue(entrant->state);
    REQUIRE(cudaDeviceSynchronize());
}

static void race(Task task, const char *nncc, const char *specs) {
    const Layer *layer = task.layer;
    const size_t size = task.is_half ? 2 : 4;
    const size_t terms = (size_t)layer->channels * layer->window * layer->window;
    const size_t results = (size_t)BATCH * output_size(layer) * output_size(layer) * layer->filters;
    task.x = random_tensor((size_t)BATCH * layer->size * layer->size * layer->channels, size);
    task.w = random_tensor(terms * layer->filters, size);
    task.b = random_tensor((size_t)layer->filters, size);
    const Tensor ours = random_tensor(results, size), theirs = random_tensor(results, size);

    Entrant entrants[1 + MOST_ALGORITHMS] = {enter_nncc(&task, &ours, nncc, specs)};
    if (task.is_product) entrants[1] = enter_cublas(&task, &theirs);
    const int count = 1 + (task.is_product ? 1 : enter_cudnn(&task, &theirs, entrants + 1));
    Contender contenders[1 + MOST_ALGORITHMS];
    for (int i = 0; i < count; i++) contenders[i] = (Contender){run_burst, .state = &entrants[i]};
    time_contenders(contenders, count, ROUNDS, turn_seconds);
    const Contender *best = &contenders[1];
    for (int i = 2; i < count; i++)
        if (median_seconds(&contenders[i], ROUNDS) < median_seconds(best, ROUNDS))
            best = &contenders[i];

    run_burst(best->state);
    const double difference = largest_difference(&ours, &theirs);
    if (!(difference <= (task.is_half ? 1e-2 : 1e-3))) quit("the results differ by %g", difference);
    const double seconds = median_seconds(contenders, ROUNDS) / BURST;
    printf("%-4s %4d %8d %7d %6d %6d  %-6s %9.1f %9.1f %8.2f %6.2f\n", task.is_half ? "f16" : "f32",
           layer->size, layer->channels, layer->filters, layer->window, layer->stride,
           task.is_product ? "cuBLAS" : "cuDNN", 1e6 * median_seconds(best, ROUNDS) / BURST,
           1e6 * seconds, 2e-12 * (double)terms * (double)results / seconds,
           median_ratio(best, contenders, ROUNDS));
}

static void print_heading(void) {
    struct cudaDeviceProp gpu;
    const cudaError_t error = cudaGetDeviceProperties(&gpu, 0);
    if (error) quit("the race needs a GPU: %s", cudaGetErrorString(error));
    printf("%s, cuDNN %zu, batch %d. A ratio above 1 means that nncc is faster.\n\n"
           "type size channels filters window stride  peer     peer us   nncc us  TFLOP/s  ratio\n",
           gpu.name, cudnnGetVersion(), BATCH);
}

/* CUDA does not survive a fork, so the parent never starts it. A null task prints the heading. */
static int in_child(const Task *task, char **words) {
    const pid_t child = start_child();
    if (child) return finish_child(child);
    if (task)
        race(*task, words[1], words[2]);
    else
        print_heading();
    exit(EXIT_SUCCESS);
}

int main(int count, char **words) {
    if (count != 3) quit("usage: race_cuda NNCC SPECS");
    if (in_child(NULL, words)) return EXIT_FAILURE;
    int failures = 0;
    for (int is_half = 0; is_half <= 1; is_half++) {
        for (const Layer *layer = layers; layer->size; layer++) {
            if (layer->size > 1) failures += in_child(&(Task){layer, .is_half = is_half}, words);
            if (layer->window == 1 && layer->stride == 1)
                failures += in_child(&(Task){layer, is_half, .is_product = true}, words);
        }
    }
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
