/* Usage: firmware [FEATURES]
 * Says which keyword is in each second of speech. FEATURES is a file on the host, with 49 frames of
 * 10 quantized MFCCs for each second. Without it, the firmware hears one second of silence. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "board.h"
#include "spotter.h"

enum { FRAMES = 49, COEFFICIENTS = 10, WORDS = 12 };
/* A frame of steady hiss, as in a room where nobody speaks. A coefficient of 0 is quantized to 83.
 */
static const int8_t hiss[COEFFICIENTS] = {104, 76, 85, 83, 85, 83, 84, 82, 84, 82};

static const char *const words[WORDS] = {"down",  "go",   "left", "no",  "off",       "on",
                                         "right", "stop", "up",   "yes", "(silence)", "(unknown)"};

/* All the memory that the model needs. Its weights stay in flash. */
static char workspace[SPOTTER_WORKSPACE_SIZE(1)];
static int8_t features[FRAMES][COEFFICIENTS], scores[WORDS];

static void stop(const char *subject, const char *cause) {
    fprintf(stderr, "%s: %s\n", subject, cause);
    exit(EXIT_FAILURE);
}

static void check_model(void) {
    const nncc_argument *tensors = spotter_kernel.arguments;
    if (tensors[0].size != sizeof features || tensors[1].size != sizeof scores)
        stop("the model", "it must take 49 x 10 bytes, and give 12");
}

static void spot(void) {
    const nncc_context context = {.workspace = workspace, .workspace_size = sizeof workspace};
    start_counting();
    const nncc_status status = spotter(&context, &features[0][0], scores);
    const unsigned long instructions = count_instructions();
    if (status != NNCC_OK) stop("the model", nncc_status_text(status));

    int best = 0;
    for (int word = 1; word < WORDS; word++)
        if (scores[word] > scores[best]) best = word;
    printf("%-9s %3d%%, in %lu instructions\n", words[best], (scores[best] + 128) * 100 / 256,
           instructions);
}

int main(int argc, char **argv) {
    check_model();
    if (argc < 2) {
        for (int frame = 0; frame < FRAMES; frame++) memcpy(features[frame], hiss, sizeof hiss);
        spot();
        return EXIT_SUCCESS;
    }
    FILE *file = fopen(argv[1], "rb");
    if (!file) stop(argv[1], "cannot be opened");
    size_t size = 0;
    while ((size = fread(features, 1, sizeof features, file)) == sizeof features) spot();
    if (size) stop(argv[1], "its length is not a multiple of 490 bytes");
    return EXIT_SUCCESS;
}
