/* Usage: classify_image LABELS IMAGE...
 * Prints the five likeliest classes of each JPEG or PNG. */
#include <math.h>
#include <stb/stb_image.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "resnet18.h"

enum { CHANNELS = 3, SIDE = 224, CLASSES = 1000, SHOWN = 5, LONGEST_LABEL = 256 };

typedef struct {
    unsigned char *pixels; /* rows of red, green and blue */
    int width, height;
} Picture;

static _Noreturn void fail(const char *place, const char *cause) {
    fprintf(stderr, "%s: error: %s\n", place, cause);
    exit(EXIT_FAILURE);
}

static void read_labels(const char *path, char labels[CLASSES][LONGEST_LABEL]) {
    FILE *file = fopen(path, "r");
    if (!file) fail(path, "cannot open the labels");
    for (int i = 0; i < CLASSES; i++) {
        if (!fgets(labels[i], LONGEST_LABEL, file)) fail(path, "there are too few labels");
        labels[i][strcspn(labels[i], "\r\n")] = 0;
    }
    fclose(file);
}

/* The mean around the point (x, y), with weights that fall to nothing at `reach` pixels. */
static float sample(Picture picture, int channel, double x, double y, double reach) {
    const int left = (int)fmax(x - reach, 0), right = (int)fmin(x + reach, picture.width - 1);
    const int top = (int)fmax(y - reach, 0), bottom = (int)fmin(y + reach, picture.height - 1);
    double sum = 0, weights = 0;
    for (int row = top; row <= bottom; row++) {
        const unsigned char *pixels = picture.pixels + (size_t)row * picture.width * CHANNELS;
        for (int column = left; column <= right; column++) {
            const double weight =
                fmax(reach - fabs(row + 0.5 - y), 0) * fmax(reach - fabs(column + 0.5 - x), 0);
            sum += weight * pixels[column * CHANNELS + channel];
            weights += weight;
        }
    }
    return (float)(sum / weights);
}

/* What the network expects: the central square with 95% of the shorter side, in ImageNet's
 * standard deviations. */
static void prepare(Picture picture, float image[CHANNELS][SIDE][SIDE]) {
    static const float mean[] = {0.485f, 0.456f, 0.406f}, deviation[] = {0.229f, 0.224f, 0.225f};
    const double step = 0.95 * fmin(picture.width, picture.height) / SIDE;
    for (int channel = 0; channel < CHANNELS; channel++) {
        for (int row = 0; row < SIDE; row++) {
            for (int column = 0; column < SIDE; column++) {
                const double x = (picture.width + (2 * column + 1 - SIDE) * step) / 2;
                const double y = (picture.height + (2 * row + 1 - SIDE) * step) / 2;
                const float level = sample(picture, channel, x, y, fmax(step, 1)) / 255;
                image[channel][row][column] = (level - mean[channel]) / deviation[channel];
            }
        }
    }
}

static int largest(const float logits[CLASSES]) {
    int best = 0;
    for (int i = 1; i < CLASSES; i++)
        if (logits[i] > logits[best]) best = i;
    return best;
}

static void print_likeliest(float logits[CLASSES], char labels[CLASSES][LONGEST_LABEL]) {
    const float top = logits[largest(logits)];
    float total = 0;
    for (int i = 0; i < CLASSES; i++) total += expf(logits[i] - top);
    for (int place = 0; place < SHOWN; place++) {
        const int best = largest(logits);
        printf("%7.1f%%  %s\n", 100 * expf(logits[best] - top) / total, labels[best]);
        logits[best] = -INFINITY;
    }
}

int main(int argc, char **argv) {
    static char labels[CLASSES][LONGEST_LABEL], workspace[RESNET18_WORKSPACE_SIZE(1) + 1];
    static float image[CHANNELS][SIDE][SIDE], logits[CLASSES];
    const nncc_context context = {.workspace = workspace, .workspace_size = sizeof workspace};
    if (argc < 3) {
        fprintf(stderr, "usage: %s LABELS IMAGE...\n", argv[0]);
        return 2;
    }
    read_labels(argv[1], labels);
    for (int i = 2; i < argc; i++) {
        Picture picture;
        picture.pixels = stbi_load(argv[i], &picture.width, &picture.height, NULL, CHANNELS);
        if (!picture.pixels) fail(argv[i], stbi_failure_reason());
        prepare(picture, image);
        stbi_image_free(picture.pixels);

        const nncc_status status = resnet18(&context, (const float *)image, logits);
        if (status != NNCC_OK) fail(argv[i], nncc_status_text(status));
        printf("%s\n", argv[i]);
        print_likeliest(logits, labels);
    }
    return EXIT_SUCCESS;
}
