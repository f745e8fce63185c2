/* How long it takes to get a kernel from the JIT, beside oneDNN's time to create the primitive. */
#include <nncc/runtime.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#include "../families.h"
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

/* The order matters: a library that another JIT has loaded would load again at no cost. */
static void measure(Subject subject, const char *parameters) {
    parameters_add(&subject.parameters, subject.family->defaults);
    parameters_add(&subject.parameters, parameters);
    for (int i = 0; i < subject.parameters.count; i++)
        subject.list[i] = (nncc_param){subject.parameters.items[i].name,
                                       .text = subject.parameters.items[i].value};
    print_time(cold_seconds(subject), 1e-3, 0.5);
    acquire_from_new_jit(&subject);
    print_time(seconds_of(acquire_from_new_jit, &subject), 1e-3, 5e-3);
    subject.warm = open_jit(&subject);
    const nncc_kernel *kernel = acquire(&subject, subject.warm);
    print_time(seconds_of(acquire_from_memory, &subject), 1e-6, 1e-6);

    subject.kernel = (Kernel){kernel, .tensors = reserve(kernel->argument_count * sizeof(void *))};
    REQUIRE(dnnl_set_primitive_cache_capacity(0));
    print_time(seconds_of(create_primitive, &subject), 1e-3, 0);
    REQUIRE(dnnl_set_primitive_cache_capacity(1024));
    print_time(seconds_of(create_primitive, &subject), 1e-6, 0);
    printf(" %s\n", parameters);
    nncc_jit_close(subject.warm);
}

int main(int count, char **words) {
    if (count != 4) quit("usage: %s NNCC SPECS EMPTY_CACHE", words[0]);
    Subject subject = {family_named("convolution"), formatted("%s/convolution.lua", words[2]),
                       .options = {.nncc = words[1], .cache = words[3]}};
    REQUIRE(dnnl_engine_create(&subject.engine, dnnl_cpu, 0));
    const dnnl_version_t *version = dnnl_version();
    printf("Getting a convolution with bias and ReLU from the JIT, and from oneDNN %d.%d.%d.\n"
           "Medians of %d rounds. The cold and disk times include opening and closing a JIT.\n"
           "! marks a time over its limit: 500 ms cold, 5 ms from disk, 1 us from memory.\n\n"
           "%10s %10s %10s %10s %10s\n%10s %10s %10s %10s %10s  %s\n",
           version->major, version->minor, version->patch, ROUNDS, "nncc", "nncc", "nncc", "oneDNN",
           "oneDNN", "cold ms", "disk ms", "memory us", "cold ms", "cached us", "convolution");
    for (int i = 0; i < LENGTH(convolutions); i++) measure(subject, convolutions[i]);
    return EXIT_SUCCESS;
}
