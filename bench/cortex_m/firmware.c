/* Usage: firmware INPUTS RESULTS COUNT
 * Calls the descriptor KERNEL on each of the first COUNT inputs, and prints the instructions of the
 * last call and the bytes of RAM that the model takes. Each safetensors file has one tensor, of i8
 * or f32. It fails unless the results are right: exactly, or within the "[relative, floor]" that
 * the metadata of their file gives. */
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "board.h"
#include "model.h"

typedef struct {
    FILE *file;
    char header[1024];
    void *sample;
} Samples;

static void insist(bool condition, const char *cause) {
    if (condition) return;
    fprintf(stderr, "%s\n", cause);
    exit(1);
}

static void open_samples(Samples *samples, const char *path, size_t size) {
    uint64_t length = 0;
    *samples = (Samples){fopen(path, "rb"), "", malloc(size)};
    insist(samples->file && fread(&length, sizeof length, 1, samples->file) &&
               length < sizeof samples->header &&
               fread(samples->header, (size_t)length, 1, samples->file),
           "cannot read a file of tensors");
}

static double element(const nncc_argument *tensor, const void *data, size_t i) {
    return tensor->dtype == NNCC_F32 ? (double)((const float *)data)[i] : ((const int8_t *)data)[i];
}

int main(int argc, char **argv) {
    const size_t room = KERNEL.workspace_size + KERNEL.workspace_per_thread;
    static Samples inputs, results;
    const nncc_context context = {.workspace = malloc(room), .workspace_size = room};
    const nncc_argument *x = &KERNEL.arguments[0], *y = x + 1;
    insist(argc == 4, "give two files and a count");
    open_samples(&inputs, argv[1], x->size);
    open_samples(&results, argv[2], y->size);
    double relative = 0, least = 0;
    const char *limits = strstr(results.header, "\"[");
    insist(!limits || sscanf(limits, "\"[%lf, %lf", &relative, &least) == 2,
           "cannot read the limits");

    void *got = malloc(y->size);
    unsigned long instructions = 0;
    for (int count = atoi(argv[3]); count && fread(inputs.sample, x->size, 1, inputs.file);
         count--) {
        start_counting();
        const nncc_status status = KERNEL.call(&context, NULL, (void *[]){inputs.sample, got});
        instructions = count_instructions();
        insist(status == NNCC_OK, nncc_status_text(status));
        insist(fread(results.sample, y->size, 1, results.file), "a result is missing");
        for (size_t i = 0; i < y->size / (y->dtype == NNCC_F32 ? sizeof(float) : 1); i++) {
            const double want = element(y, results.sample, i);
            insist(fabs(element(y, got, i) - want) <= relative * fabs(want) + least,
                   "a result is wrong");
        }
    }
    insist(instructions, "there was no input");
    printf("%lu %lu\n", instructions, (unsigned long)(room + x->size + y->size));
    return 0;
}
