/* How long it takes to get a kernel from the JIT, beside oneDNN's time to create the primitive. */
#include <nncc/runtime.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#include "../families.h"
#include "../results.h"
#include "../support.h"
#include "../timing.h"

enum { ROUNDS = 5 };
static const double turn_seconds = 20e-3;

static const char *const convolutions[] = {
    "channels=64 filters=64 size=56x56",
    "channels=256 filters=256 size=14x14",
    "channels=64 filters=256 size=56x56 window=1",
    "channels=3 filters=64 size=224x224 window=7 stride=2",
    "channels=144 filters=144 groups=144 size=56x56",
};

typedef struct {
    const Family *family;
    const char *spec;
    nncc_jit_options options;
    Parameters parameters;
    nncc_param list[PARAMETER_LIMIT];
    nncc_jit *warm; /* has the kernel in memory */
    Kernel kernel;  /* oneDNN takes its shapes from here */
    dnnl_engine_t engine;
    const char *results;
} Subject;

static nncc_jit *open_jit(const Subject *subject) {
    nncc_jit *jit;
    if (nncc_jit_open(subject->spec, &subject->options, &jit)) quit("%s", nncc_last_error());
    return jit;
}

static const nncc_kernel *acquire(const Subject *subject, nncc_jit *jit) {
    const nncc_kernel *kernel;
    if (nncc_jit_acquire(jit, subject->family->name, subject->list,
                         (size_t)subject->parameters.count, &kernel))
        quit("%s", nncc_last_error());
    return kernel;
}

static void acquire_from_new_jit(void *state) {
    nncc_jit *jit = open_jit(state);
    acquire(state, jit);
    nncc_jit_close(jit);
}

static void acquire_from_memory(void *state) {
    const Subject *subject = state;
    nncc_jit_release(subject->warm, acquire(subject, subject->warm));
}

/* In the first layout, with the first implementation: no search for the fastest is timed. */
static void create_primitive(void *state) {
    const Subject *subject = state;
    Problem problem = {&subject->kernel, &subject->parameters, subject->family->layouts,
                       .engine = subject->engine};
    dnnl_primitive_t primitive;
    REQUIRE(dnnl_primitive_attr_create(&problem.attributes));
    REQUIRE(subject->family->describe(&problem));
    REQUIRE(dnnl_primitive_create(&primitive, problem.descriptor));
    REQUIRE(dnnl_primitive_destroy(primitive));
    REQUIRE(dnnl_primitive_desc_destroy(problem.descriptor));
    REQUIRE(dnnl_primitive_attr_destroy(problem.attributes));
}

static double seconds_of(void (*run)(void *state), Subject *subject) {
    Contender contender = {.run = run, .state = subject};
    time_contenders(&contender, 1, ROUNDS, turn_seconds);
    return median_seconds(&contender, ROUNDS);
}

/* A limit of one byte empties the cache after each compile. */
static double cold_seconds(Subject subject) {
    subject.options.cache_limit = 1;
    double seconds[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        const double start = omp_get_wtime();
        acquire_from_new_jit(&subject);
        seconds[round] = omp_get_wtime() - start;
    }
    return median_seconds(&(Contender){.seconds = seconds}, ROUNDS);
}

static void print_time(double seconds, double unit, double limit) {
    printf("%10.3f%s", seconds / unit, limit && seconds >= limit ? "!" : " ");
}

/* The suite is named after the path that the kernel came by. */
static void save(const Subject *subject, const char *path, const char *parameters, double seconds,
                 double peer_seconds) {
    result_save((Result){formatted("jit %s", path), parameters, subject->kernel.descriptor->target,
                         1, peer_seconds / seconds, .seconds = seconds,
                         .peer_seconds = peer_seconds},
                subject->results);
}

/* The order matters: a library that another JIT has loaded would load again at no cost. */
static void measure(Subject subject, const char *parameters) {
    parameters_add(&subject.parameters, subject.family->defaults);
    parameters_add(&subject.parameters, parameters);
    for (int i = 0; i < subject.parameters.count; i++)
        subject.list[i] = (nncc_param){subject.parameters.items[i].name,
                                       .text = subject.parameters.items[i].value};
    const double cold = cold_seconds(subject);
    acquire_from_new_jit(&subject);
    const double disk = seconds_of(acquire_from_new_jit, &subject);
    subject.warm = open_jit(&subject);
    const nncc_kernel *kernel = acquire(&subject, subject.warm);
    const double memory = seconds_of(acquire_from_memory, &subject);

    subject.kernel = (Kernel){kernel, .tensors = reserve(kernel->argument_count * sizeof(void *))};
    REQUIRE(dnnl_set_primitive_cache_capacity(0));
    const double peer_cold = seconds_of(create_primitive, &subject);
    REQUIRE(dnnl_set_primitive_cache_capacity(1024));
    const double peer_cached = seconds_of(create_primitive, &subject);

    print_time(cold, 1e-3, 0.5);
    print_time(disk, 1e-3, 5e-3);
    print_time(memory, 1e-6, 1e-6);
    print_time(peer_cold, 1e-3, 0);
    print_time(peer_cached, 1e-6, 0);
    printf(" %s\n", parameters);
    save(&subject, "cold", parameters, cold, peer_cold);
    save(&subject, "from disk", parameters, disk, 0);
    save(&subject, "from memory", parameters, memory, peer_cached);
    nncc_jit_close(subject.warm);
}

int main(int count, char **words) {
    if (count != 5) quit("usage: %s NNCC SPECS EMPTY_CACHE RESULTS", words[0]);
    Subject subject = {family_named("convolution"), formatted("%s/convolution.lua", words[2]),
                       .options = {.nncc = words[1], .cache = words[3]}, .results = words[4]};
    REQUIRE(dnnl_engine_create(&subject.engine, dnnl_cpu, 0));
    printf("Getting a convolution with bias and ReLU from the JIT, and from %s.\n"
           "Medians of %d rounds. The cold and disk times include opening and closing a JIT.\n"
           "! marks a time over its limit: 500 ms cold, 5 ms from disk, 1 us from memory.\n\n"
           "%10s %10s %10s %10s %10s\n%10s %10s %10s %10s %10s  %s\n",
           peer_title(), ROUNDS, "nncc", "nncc", "nncc", "oneDNN", "oneDNN", "cold ms", "disk ms",
           "memory us", "cold ms", "cached us", "convolution");
    for (int i = 0; i < LENGTH(convolutions); i++) measure(subject, convolutions[i]);
    return EXIT_SUCCESS;
}
