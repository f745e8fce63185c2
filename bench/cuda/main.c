/* Usage: race_cuda NNCC SPECS [BATCH,SIZE,CHANNELS,FILTERS,WINDOW,STRIDE]...
 * Races nncc against cuDNN on convolutions, by default ResNet-50's, and against cuBLAS on those
 * that are matrix products. Each row has a process of its own, which takes its memory with it. */
#include <cudnn.h>
#include <stdio.h>
#include <stdlib.h>

#include "entrant.h"
#include "support.h"
#include "timing.h"

enum { ROUNDS = 9, FIRST_WITH_TF32 = 80 };
static const double turn_seconds = 0.02;

static const struct {
    const char *name;
    size_t element_size;
    double tolerance; /* The operands are exact in TF32, so it differs only as f32 does. */
} precisions[] = {[F32] = {"f32", 4, 1e-3}, [TF32] = {"tf32", 4, 1e-3}, [F16] = {"f16", 2, 1e-2}};

static double seconds_per_call(const Contender *contender) {
    return median_seconds(contender, ROUNDS) / ((const Burst *)contender->state)->calls;
}

/* Only what the two graphs write counts, so a peer that ignored the stream would be found out. */
static void check_results(Precision precision, Burst *ours, const Tensor *our_y, Burst *theirs,
                          const Tensor *their_y) {
    poison_tensor(our_y);
    poison_tensor(their_y);
    run_burst(ours);
    run_burst(theirs);
    const double difference = largest_difference(our_y, their_y);
    if (!(difference <= precisions[precision].tolerance))
        quit("the results differ by %g", difference);
}

static void race(Task task, const char *nncc, const char *specs) {
    task.gpu = open_gpu();
    if (task.precision == TF32 && task.gpu.architecture < FIRST_WITH_TF32) return;
    const Layer *layer = task.layer;
    const size_t size = precisions[task.precision].element_size, batch = (size_t)layer->batch;
    const size_t terms = (size_t)layer->channels * layer->window * layer->window;
    const size_t results = batch * output_size(layer) * output_size(layer) * layer->filters;
    task.x = random_tensor(batch * layer->size * layer->size * layer->channels, size);
    task.w = random_tensor(terms * layer->filters, size);
    task.b = random_tensor((size_t)layer->filters, size);
    const Tensor ours = random_tensor(results, size), theirs = random_tensor(results, size);

    Entrant entrants[1 + MOST_ALGORITHMS] = {enter_nncc(&task, &ours, nncc, specs)};
    if (task.is_product) entrants[1] = enter_cublas(&task, &theirs);
    const int count = 1 + (task.is_product ? 1 : enter_cudnn(&task, &theirs, entrants + 1));
    Burst bursts[1 + MOST_ALGORITHMS];
    Contender contenders[1 + MOST_ALGORITHMS];
    for (int i = 0; i < count; i++) {
        bursts[i] = capture_burst(&task.gpu, entrants[i]);
        contenders[i] = (Contender){run_burst, .state = &bursts[i]};
    }
    time_contenders(contenders, count, ROUNDS, turn_seconds);
    int best = 1;
    for (int i = 2; i < count; i++)
        if (seconds_per_call(&contenders[i]) < seconds_per_call(&contenders[best])) best = i;
    check_results(task.precision, bursts, &ours, &bursts[best], &theirs);

    const double seconds = seconds_per_call(contenders);
    printf("%-4s %5d %4d %8d %7d %6d %6d  %-6s %9.1f %9.1f %8.2f %6.2f\n",
           precisions[task.precision].name, layer->batch, layer->size, layer->channels,
           layer->filters, layer->window, layer->stride, task.is_product ? "cuBLAS" : "cuDNN",
           1e6 * seconds_per_call(&contenders[best]), 1e6 * seconds,
           2e-12 * (double)terms * (double)results / seconds,
           median_ratio(&contenders[best], contenders, ROUNDS) * bursts->calls /
               bursts[best].calls);
}

static void print_heading(void) {
    const Gpu gpu = open_gpu();
    printf("%s, cuDNN %zu, in CUDA graphs. A ratio above 1 means that nncc is faster.\n\n"
           "type batch size channels filters window stride  peer     peer us   nncc us  TFLOP/s  "
           "ratio\n",
           gpu.name, cudnnGetVersion());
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

static const Layer *read_layers(int count, char **words) {
    Layer *layers = reserve((size_t)(count + 1) * sizeof *layers);
    for (int i = 0; i < count; i++) {
        int n[6];
        bool is_valid = read_numbers(words[i], ',', n, LENGTH(n)) == LENGTH(n);
        for (int j = 0; j < LENGTH(n) && is_valid; j++) is_valid = n[j] > 0;
        if (!is_valid)
            quit("'%s' is not BATCH,SIZE,CHANNELS,FILTERS,WINDOW,STRIDE, all above 0", words[i]);
        layers[i] = (Layer){n[0], n[1], n[2], n[3], n[4], n[5]};
    }
    return layers;
}

int main(int count, char **words) {
    if (count < 3)
        quit("usage: race_cuda NNCC SPECS [BATCH,SIZE,CHANNELS,FILTERS,WINDOW,STRIDE]...");
    const Layer *layers = count > 3 ? read_layers(count - 3, words + 3) : resnet50_layers;
    unsetenv("NVIDIA_TF32_OVERRIDE"); /* which could keep the peers from TF32 */
    if (in_child(NULL, words)) return EXIT_FAILURE;
    int failures = 0;
    for (int precision = 0; precision < LENGTH(precisions); precision++) {
        for (const Layer *layer = layers; layer->size; layer++) {
            if (layer->size > 1) failures += in_child(&(Task){layer, precision}, words);
            if (layer->window == 1 && layer->stride == 1)
                failures += in_child(&(Task){layer, precision, .is_product = true}, words);
        }
    }
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
