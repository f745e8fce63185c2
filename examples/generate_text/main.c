/* Continues a prompt with the most likely token, again and again. Tokens are given and printed as
 * numbers, and the speed goes to the standard error. */
#define _POSIX_C_SOURCE 200809L
#include <omp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "llama.h"

/* Both kernels take the tokens, their position, the caches and the logits, in that order, and the
 * prompt's then takes the number of tokens. A model has as many caches as it likes, so the calls go
 * through the kernels' descriptors. */
enum { TOKENS, POSITION, FIRST_CACHE };

typedef struct {
    nncc_context context;
    void **arguments;
    float *logits;
    int32_t position, room, vocabulary;
} Model;

static _Noreturn void fail(const char *cause) {
    fprintf(stderr, "generate_text: error: %s\n", cause);
    exit(EXIT_FAILURE);
}

static void *allocate(size_t size) {
    void *memory = NULL;
    if (posix_memalign(&memory, 64, size) != 0) fail("there is not enough memory");
    return memory;
}

/* The caches need no zeros, because what lies past the position is never used. */
static Model open_model(int threads) {
    const nncc_argument *declared = llama_token_kernel.arguments;
    const size_t count = llama_token_kernel.argument_count;
    void **arguments = allocate((count + 1) * sizeof *arguments);
    for (size_t i = FIRST_CACHE; i < count; i++) arguments[i] = allocate(declared[i].size);
    const size_t size = LLAMA_PROMPT_WORKSPACE_SIZE(threads) + LLAMA_TOKEN_WORKSPACE_SIZE(threads);
    return (Model){
        .context = {allocate(size), size, threads, nncc_openmp},
        .arguments = arguments,
        .logits = arguments[count - 1],
        .room = (int32_t)declared[FIRST_CACHE].shape[1],
        .vocabulary = (int32_t)declared[count - 1].shape[0],
    };
}

static void close_model(Model *model) {
    for (size_t i = FIRST_CACHE; i < llama_token_kernel.argument_count; i++)
        free(model->arguments[i]);
    free(model->arguments);
    free(model->context.workspace);
}

/* Appends the tokens to the caches, and returns the one that most likely follows them. */
static int32_t predict(Model *model, int32_t *tokens, int64_t total) {
    for (int64_t done = 0, count; done < total; done += count) {
        count = total - done < LLAMA_PROMPT_COUNT_MAX ? total - done : LLAMA_PROMPT_COUNT_MAX;
        model->arguments[TOKENS] = tokens + done;
        model->arguments[POSITION] = &model->position;
        model->arguments[llama_token_kernel.argument_count] = &count;
        const nncc_kernel *kernel = count > 1 ? &llama_prompt_kernel : &llama_token_kernel;
        const nncc_status status = kernel->call(&model->context, NULL, model->arguments);
        if (status != NNCC_OK) fail(nncc_status_text(status));
        model->position += (int32_t)count;
    }
    int32_t best = 0;
    for (int32_t token = 1; token < model->vocabulary; token++)
        if (model->logits[token] > model->logits[best]) best = token;
    return best;
}

static int32_t read_number(const char *word, int32_t low, int32_t high) {
    char *end = NULL;
    const long long number = strtoll(word, &end, 10);
    if (end != word && !*end && number >= low && number <= high) return (int32_t)number;
    fprintf(stderr, "generate_text: error: '%s' is not a number from %d to %d\n", word, low, high);
    exit(EXIT_FAILURE);
}

static bool is_among(int32_t token, const int32_t *tokens, int count) {
    for (int i = 0; i < count; i++)
        if (tokens[i] == token) return true;
    return false;
}

static _Noreturn void show_usage(void) {
    fputs("usage: generate_text [-n MOST] [-t THREADS] [-s STOP_TOKEN]... TOKEN...\n", stderr);
    exit(2);
}

int main(int word_count, char **words) {
    int32_t stops[word_count], prompt[word_count], most = 64, threads = 1;
    int stop_count = 0, length = 0;
    for (int option; (option = getopt(word_count, words, "n:s:t:")) != -1;)
        if (option == 'n')
            most = read_number(optarg, 1, INT32_MAX);
        else if (option == 's')
            stops[stop_count++] = read_number(optarg, 0, INT32_MAX);
        else if (option == 't')
            threads = read_number(optarg, 1, 1024);
        else
            show_usage();
    if (optind == word_count) show_usage();

    Model model = open_model(threads);
    while (optind < word_count)
        prompt[length++] = read_number(words[optind++], 0, model.vocabulary - 1);
    if (length > model.room) fail("the prompt is longer than the caches; build with more ROOM");

    const double start = omp_get_wtime();
    int32_t token = predict(&model, prompt, length);
    const double prompted = omp_get_wtime();
    for (int32_t printed = 0; !is_among(token, stops, stop_count);) {
        if (printf("%d\n", token) < 0 || fflush(stdout) != 0) fail("cannot write the output");
        if (++printed == most) break;
        if (model.position == model.room) fail("the caches are full; build with more ROOM");
        token = predict(&model, &token, 1);
    }
    fprintf(stderr, "prompt: %.1f tokens a second; generation: %.1f tokens a second\n",
            length / (prompted - start), (model.position - length) / (omp_get_wtime() - prompted));
    close_model(&model);
    return EXIT_SUCCESS;
}
