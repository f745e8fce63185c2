#include "options.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

enum { USAGE_ERROR = 2, COUNT_LIMIT = 1000 };

static const Options defaults = {.folder = "/usr/share/datasets/fashion-mnist",
                                 .output = "fashion_mnist.safetensors",
                                 .epochs = 3,
                                 .threads = 1};

static _Noreturn void exit_with_usage(int status) {
    fprintf(status ? stderr : stdout,
            "usage: train_fashion_mnist [--epochs N] [--threads N] [--output FILE] [FOLDER]\n"
            "  FOLDER     holds the four IDX files (%s)\n"
            "  --epochs   passes over the training images (%d)\n"
            "  --threads  changes the speed, and no bit of the result (%d)\n"
            "  --output   where the weights are saved (%s)\n",
            defaults.folder, defaults.epochs, defaults.threads, defaults.output);
    exit(status);
}

static int parse_count(const char *option, const char *text) {
    char *end;
    const long count = strtol(text, &end, 10);
    if (!*end && count >= 1 && count <= COUNT_LIMIT) return (int)count;
    fprintf(stderr, "train_fashion_mnist: error: %s takes a number from 1 to %d, not '%s'\n",
            option, COUNT_LIMIT, text);
    exit(USAGE_ERROR);
}

Options options_parse(int count, char **words) {
    static const struct option known[] = {{"epochs", required_argument, NULL, 'e'},
                                          {"threads", required_argument, NULL, 't'},
                                          {"output", required_argument, NULL, 'o'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    Options options = defaults;
    for (int letter; (letter = getopt_long(count, words, "", known, NULL)) != -1;) {
        switch (letter) {
        case 'e': options.epochs = parse_count("--epochs", optarg); break;
        case 't': options.threads = parse_count("--threads", optarg); break;
        case 'o': options.output = optarg; break;
        case 'h': exit_with_usage(EXIT_SUCCESS);
        default: exit_with_usage(USAGE_ERROR);
        }
    }
    if (optind < count) options.folder = words[optind++];
    if (optind < count) exit_with_usage(USAGE_ERROR);
    return options;
}
