/* Takes a spec or a model through the compiler, as far as generated source. */
#ifndef NNCC_TESTS_FUZZ_COMPILE_H
#define NNCC_TESTS_FUZZ_COMPILE_H

#include "driver/backend.h"
#include "fuzz.h"
#include "spec/spec.h"

enum { MOST_NODES = 4000, MOST_PLANNED = 400, MOST_GENERATED = 60 };

typedef struct {
    const char *path;
    unsigned choice; /* of the target, and of whether to generate code, which is slow */
    SpecOptions options;
} Compilation;

static inline void compile(Context *context, void *argument) {
    static const char *const targets[] = {"generic", "avx2",        "avx512",  "neon",
                                          "sm_80",   "avx512_vnni", "neon_dot"};
    Compilation *job = argument;
    job->options.instruction_limit = 1 << 20;
    job->options.memory_limit = 1 << 26;
    job->options.node_limit = MOST_NODES;
    Graph *graph = run_specs(context, (Strings){&job->path, 1, 1}, &job->options).graph;
    const int nodes = graph->node_count;
    if (nodes > MOST_PLANNED) return;

    const char *name = targets[job->choice % COUNT_OF(targets)];
    const Backend *backend = find_backend(context, name);
    const PlanOptions settings = {.targets = backend->find_targets(context, name)};
    Library library = {"fuzzed", "", .targets = settings.targets};
    EACH (kernel, graph->kernels)
        PUSH(context, library.kernels, make_plans(graph, *kernel, settings));
    if (nodes > MOST_GENERATED || job->choice / COUNT_OF(targets) % 4) return;
    backend->generate(context, &library);
}

/* The only way to fail is to blame the input. */
static inline void compile_or_refuse(Context *context, Compilation job) {
    const Outcome outcome = attempt(context, compile, &job);
    if (outcome > FAILURE_INPUT) fprintf(stderr, "%s\n", context->diagnostic.message);
    REQUIRE(outcome <= FAILURE_INPUT);
}

#endif
