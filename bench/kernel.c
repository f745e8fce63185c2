#include "kernel.h"

#include <ctype.h>
#include <dlfcn.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support.h"

static const char *make_folder(const char *path) {
    if (mkdir(path, 0777) && errno != EEXIST) quit("cannot make %s: %s", path, strerror(errno));
    return path;
}

static const char *folder_for(const Toolchain *toolchain, const char *label) {
    char *name = formatted("%s %s", toolchain->target, label);
    for (char *letter = name; *letter; letter++)
        if (!isalnum((unsigned char)*letter)) *letter = '_';
    return make_folder(formatted("%s/%s", make_folder(toolchain->output), name));
}

static void compile(const Toolchain *toolchain, const char *spec, const char *name,
                    const Parameters *parameters, const char *folder) {
    enum { OTHER_WORDS = 16 };
    const char *command[OTHER_WORDS + 2 * PARAMETER_LIMIT] = {
        toolchain->nncc,
        "build",
        formatted("%s/%s.lua", toolchain->specs, spec),
        "--kernel",
        name,
        "--emit",
        "shared",
        "--target",
        toolchain->target,
        "-o",
        folder};
    const char **word = command;
    while (*word) word++;
    for (int index = 0; index < parameters->count; index++) {
        *word++ = "-D";
        *word++ = formatted("%s=%s", parameters->items[index].name, parameters->items[index].value);
    }
    const pid_t child = start_child();
    if (child == 0) {
        execvp(command[0], (char *const *)command);
        quit("cannot run %s: %s", command[0], strerror(errno));
    }
    if (finish_child(child)) quit("nncc did not build %s", name);
}

static const nncc_kernel *load(const char *path, const char *name) {
    void *library = dlopen(path, RTLD_NOW);
    const nncc_kernel *descriptor = library ? dlsym(library, formatted("%s_kernel", name)) : NULL;
    if (!descriptor) quit("%s", dlerror());
    return descriptor;
}

/* Weights shrink with the number of terms in a sum, so that no activation saturates and hides a
 * wrong sum from the comparison. */
static void *random_tensor(const nncc_argument *argument) {
    const size_t count = argument->size / sizeof(float);
    if (argument->dtype != NNCC_F32) quit("'%s' is not f32, the only type raced", argument->name);
    if (count == 0) quit("'%s' is empty", argument->name);
    const bool is_matrix = argument->role == NNCC_WEIGHT && argument->rank > 1;
    const double range = is_matrix ? sqrt((double)argument->shape[0] / (double)count) : 2;
    float *values = reserve(argument->size);
    for (size_t index = 0; index < count; index++)
        values[index] = (float)(range * (2.0 * rand() / RAND_MAX - 1));
    return values;
}

Kernel kernel_build(const Toolchain *toolchain, const char *spec, const char *name,
                    const Parameters *parameters, const char *label) {
    const char *folder = folder_for(toolchain, label);
    compile(toolchain, spec, name, parameters, folder);
    const nncc_kernel *descriptor = load(formatted("%s/lib%s.so", folder, spec), name);
    void **tensors = reserve(descriptor->argument_count * sizeof *tensors);
    for (size_t index = 0; index < descriptor->argument_count; index++)
        tensors[index] = random_tensor(&descriptor->arguments[index]);
    return (Kernel){descriptor, tensors, reserve(descriptor->packed_size), {0}};
}

int kernel_find(const Kernel *kernel, const char *name) {
    for (size_t index = 0; index < kernel->descriptor->argument_count; index++)
        if (same_text(kernel->descriptor->arguments[index].name, name)) return (int)index;
    return -1;
}

static void require_success(const Kernel *kernel, nncc_status status) {
    if (status != NNCC_OK) quit("%s: %s", kernel->descriptor->name, nncc_status_text(status));
}

void kernel_prepare(Kernel *kernel, int threads) {
    const nncc_kernel *descriptor = kernel->descriptor;
    const size_t size =
        descriptor->workspace_size + (size_t)threads * descriptor->workspace_per_thread;
    kernel->context = (nncc_context){.workspace = reserve(size),
                                     .workspace_size = size,
                                     .threads = threads,
                                     .parallel = threads > 1 ? nncc_openmp : NULL};
    if (descriptor->packed_size)
        require_success(kernel, descriptor->pack(&kernel->context, kernel->packed,
                                                 descriptor->packed_size, kernel->tensors));
    for (size_t index = 0; index < descriptor->argument_count; index++)
        if (descriptor->arguments[index].role == NNCC_OUTPUT)
            memset(kernel->tensors[index], 0xff, descriptor->arguments[index].size);
}

void kernel_run(void *state) {
    const Kernel *kernel = state;
    require_success(kernel,
                    kernel->descriptor->call(&kernel->context, kernel->packed, kernel->tensors));
}
