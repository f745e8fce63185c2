/* The driver API: modules, their kernels, and launches. */
#include "driver.h"

#include <stdio.h>

enum { PARAMETER_LIMIT = 32764, PARAMETER_LIMIT_BEFORE_12_1 = 4096 };

typedef struct Loaded {
    Module *module;
    CUcontext context;
} Loaded;

/* A module that failed to load is here too, until its context ends. */
static LIST(Loaded) modules;

static Loaded *find_module(CUmodule module) {
    EACH (Loaded, loaded, modules) {
        if (loaded->module == module) return loaded;
    }
    fault(CUDA_ERROR_INVALID_HANDLE, "no such module");
}

static CUcontext context_of(CUfunction function) {
    EACH (Loaded, loaded, modules) {
        EACH (Kernel *, kernel, loaded->module->kernels) {
            if (*kernel == function) return loaded->context;
        }
    }
    fault(CUDA_ERROR_INVALID_HANDLE, "no such function");
}

static void unload(Loaded *loaded) {
    free_module(loaded->module);
    *loaded = modules.items[--modules.count];
}

void release_modules(CUcontext context) {
    for (int i = modules.count - 1; i >= 0; i--)
        if (modules.items[i].context == context) unload(&modules.items[i]);
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    BEGIN_WITH_CONTEXT();
    REQUIRE(image);
    char *text = extract_ptx(image);
    Loaded loaded = {allocate(1, sizeof(Module)), require_context(__func__)};
    loaded.module->source = text;
    APPEND(modules, loaded);
    parse_module(loaded.module);
    *module = loaded.module;
    return end_call();
}

/* Of the options, it heeds only the log of errors. */
CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned option_count,
                            CUjit_option *options, void **values) {
    const CUresult status = cuModuleLoadData(module, image);
    char *log = NULL;
    void **size = NULL;
    for (unsigned i = 0; i < option_count; i++) {
        if (options[i] == CU_JIT_ERROR_LOG_BUFFER) log = values[i];
        if (options[i] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES) size = &values[i];
    }
    if (log && size && *size) {
        snprintf(log, (uintptr_t)*size, "%s", last_fault());
        const uintptr_t filled = strlen(log);
        memcpy(size, &filled, sizeof *size);
    }
    return status;
}

CUresult cuModuleLoadFatBinary(CUmodule *module, const void *image) {
    return cuModuleLoadData(module, image);
}

CUresult cuModuleUnload(CUmodule module) {
    BEGIN_WITH_CONTEXT();
    run_all_streams();
    unload(find_module(module));
    return end_call();
}

static Kernel *find_kernel(const Module *module, const char *name) {
    EACH (Kernel *, kernel, module->kernels) {
        if (text_is((*kernel)->name, name)) return *kernel;
    }
    answer(CUDA_ERROR_NOT_FOUND);
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    BEGIN_WITH_CONTEXT();
    *function = find_kernel(find_module(module)->module, name);
    return end_call();
}

static const Symbol *find_global(const Module *module, const char *name) {
    EACH (Symbol, symbol, module->symbols) {
        if (symbol->space == GLOBAL && text_is(symbol->name, name)) return symbol;
    }
    answer(CUDA_ERROR_NOT_FOUND);
}

CUresult cuModuleGetGlobal(CUdeviceptr *address, size_t *size, CUmodule module, const char *name) {
    BEGIN_WITH_CONTEXT();
    const Symbol *symbol = find_global(find_module(module)->module, name);
    if (address) *address = symbol->address;
    if (size) *size = symbol->size;
    return end_call();
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
    BEGIN_WITH_CONTEXT();
    context_of(function);
    if (attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) {
        if (value < 0 || value + function->shared_size > (size_t)device->shared_limit)
            fault(CUDA_ERROR_INVALID_VALUE,
                  "%.*s asks for %zu + %d bytes of shared memory, over the device's limit of %d",
                  SPELL(function->name), function->shared_size, value, device->shared_limit);
        function->dynamic_shared_limit = value;
    } else {
        REQUIRE(attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT);
    }
    return end_call();
}

static int kernel_attribute(const Kernel *kernel, CUfunction_attribute attribute) {
    switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return kernel->thread_limit;
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: return (int)kernel->shared_size;
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: return kernel->dynamic_shared_limit;
    case CU_FUNC_ATTRIBUTE_PTX_VERSION: return kernel->module->target;
    default: fault(CUDA_ERROR_NOT_SUPPORTED, "function attribute %d is not simulated", attribute);
    }
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function) {
    BEGIN_WITH_CONTEXT();
    context_of(function);
    *value = kernel_attribute(function, attribute);
    return end_call();
}

static void check_limit(const Launch *launch, const char *what, uint64_t value, uint64_t least,
                        uint64_t most) {
    if (value < least || value > most)
        fault(CUDA_ERROR_INVALID_VALUE,
              "a launch of %.*s is over the limits: %s is %llu, not from %llu to %llu",
              SPELL(launch->kernel->name), what, (unsigned long long)value,
              (unsigned long long)least, (unsigned long long)most);
}

static void check_limits(const Launch *launch) {
    static const char *const grid_names[] = {"gridDim.x", "gridDim.y", "gridDim.z"};
    static const char *const block_names[] = {"blockDim.x", "blockDim.y", "blockDim.z"};
    const Kernel *kernel = launch->kernel;
    uint64_t threads = 1;
    for (int axis = 0; axis < 3; axis++) {
        int required = kernel->required_block[axis];
        check_limit(launch, grid_names[axis], launch->grid[axis], 1,
                    device_attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X + axis));
        check_limit(launch, block_names[axis], launch->block[axis], required ? required : 1,
                    required ? required
                             : device_attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X + axis));
        threads *= launch->block[axis];
    }
    check_limit(launch, "the number of threads", threads, 1, kernel->thread_limit);
    check_limit(launch, "the dynamic shared memory", launch->dynamic_shared_size, 0,
                kernel->dynamic_shared_limit);
    check_limit(launch, "the size of the parameters", kernel->parameter_size, 0,
                driver_version() < 12010 ? PARAMETER_LIMIT_BEFORE_12_1 : PARAMETER_LIMIT);
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_size,
                        CUstream stream, void **arguments, void **extra) {
    BEGIN_WITH_CONTEXT();
    if (context_of(function) != require_context(__func__))
        fault(CUDA_ERROR_INVALID_HANDLE, "%.*s belongs to another context", SPELL(function->name));
    REQUIRE(!extra && (arguments || !function->parameters.count));
    Launch launch = {
        function, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_size, NULL};
    check_limits(&launch);
    uint8_t parameters[PARAMETER_LIMIT];
    memset(parameters, 0, function->parameter_size);
    for (int i = 0; i < function->parameters.count; i++) {
        const Variable *parameter = &function->parameters.items[i];
        memcpy(parameters + parameter->address, arguments[i], parameter->size);
    }
    enqueue(find_stream(stream), (Work){LAUNCH, .launch = launch, .payload = parameters,
                                        .payload_size = function->parameter_size});
    return end_call();
}
