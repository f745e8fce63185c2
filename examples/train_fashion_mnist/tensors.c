#include "tensors.h"

#include <string.h>

#include "fail.h"

typedef struct Tensor {
    const nncc_argument *declaration;
    void *memory;
    struct Tensor *next;
} Tensor;

static Tensor *find(const Tensors *tensors, const char *name) {
    Tensor *tensor = tensors->first;
    while (tensor && strcmp(tensor->declaration->name, name) != 0) tensor = tensor->next;
    return tensor;
}

void **tensors_bind(Tensors *tensors, const nncc_kernel *kernel) {
    void **arguments = allocate(kernel->argument_count, sizeof *arguments);
    for (size_t index = 0; index < kernel->argument_count; index++) {
        const nncc_argument *declaration = &kernel->arguments[index];
        Tensor *tensor = find(tensors, declaration->name);
        if (!tensor) {
            tensor = allocate(1, sizeof *tensor);
            *tensor = (Tensor){declaration, allocate(1, declaration->size), tensors->first};
            tensors->first = tensor;
        }
        if (tensor->declaration->size != declaration->size)
            fail("the kernels disagree on the size of '%s'", declaration->name);
        arguments[index] = tensor->memory;
    }
    return arguments;
}

static const Tensor *require(const Tensors *tensors, const char *name) {
    const Tensor *tensor = find(tensors, name);
    if (!tensor) fail("no kernel declares '%s'", name);
    return tensor;
}

void *tensors_get(const Tensors *tensors, const char *name) {
    return require(tensors, name)->memory;
}

size_t tensors_size(const Tensors *tensors, const char *name) {
    return require(tensors, name)->declaration->size;
}

void tensors_free(Tensors *tensors) {
    while (tensors->first) {
        Tensor *tensor = tensors->first;
        tensors->first = tensor->next;
        free(tensor->memory);
        free(tensor);
    }
}
