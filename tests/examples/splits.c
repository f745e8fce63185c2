/* Usage: splits SIZE... | random | forgetful
 * Streams a signal in blocks whose sizes cycle through the list, and exits with 1 if the result is
 * not that of one call on the whole signal. Blocks of different sizes may order their sums
 * differently, so the last bits are free. */
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "stream.h"
#include "whole.h"

enum { LENGTH = 1000, SIZE_LIMIT = 64, RANDOM_SPLITS = 50 };
static const double tolerance = 2e-5;

static float input[LENGTH], expected[LENGTH];

static void check(nncc_status status) {
    if (status == NNCC_OK) return;
    fprintf(stderr, "%s\n", nncc_status_text(status));
    exit(2);
}

static void call_once(void) {
    static char workspace[WHOLE_EFFECT_WORKSPACE_SIZE(1) + 1];
    static Stream state;
    const nncc_context context = {.workspace = workspace, .workspace_size = sizeof workspace};
    check(whole_effect(&context, input, state.history1, state.history2, state.history4,
                       state.history8, state.hidden, expected));
}

static bool agrees(const size_t *sizes, int count, bool forgets) {
    static Stream stream;
    float output[LENGTH];
    for (size_t index = 0; index < LENGTH; index++) output[index] = NAN;
    for (size_t done = 0, block = 0; done < LENGTH; block++) {
        if (block == 0 || forgets) memset(&stream, 0, sizeof stream);
        const size_t wanted = sizes[block % count];
        const size_t size = wanted < LENGTH - done ? wanted : LENGTH - done;
        check(stream_process(&stream, input + done, output + done, size));
        done += size;
    }
    for (size_t index = 0; index < LENGTH; index++) {
        if (fabs(output[index] - expected[index]) <= tolerance) continue;
        fprintf(stderr, "sample %zu is %g, not %g\n", index, output[index], expected[index]);
        return false;
    }
    return true;
}

static bool random_splits_agree(void) {
    for (int split = 0; split < RANDOM_SPLITS; split++) {
        size_t sizes[SIZE_LIMIT];
        for (int block = 0; block < SIZE_LIMIT; block++)
            sizes[block] = 1 + rand() % (2 << split % 9);
        if (!agrees(sizes, SIZE_LIMIT, false)) return false;
    }
    return true;
}

int main(int count, char **words) {
    if (count < 2 || count > SIZE_LIMIT) return 2;
    for (int index = 0; index < LENGTH; index++)
        input[index] = (float)(0.5 * sin(1e-3 * index * index) + 0.4 * rand() / RAND_MAX - 0.2);
    call_once();

    if (strcmp(words[1], "random") == 0) return !random_splits_agree();
    if (strcmp(words[1], "forgetful") == 0) return !agrees((size_t[]){100}, 1, true);
    size_t sizes[SIZE_LIMIT];
    for (int index = 1; index < count; index++) sizes[index - 1] = strtoul(words[index], NULL, 10);
    return !agrees(sizes, count - 1, false);
}
