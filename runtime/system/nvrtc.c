#include "system/nvrtc.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
#define MEMBER(name, parameters) int(*name) parameters;
    NVRTC_CALLS(MEMBER)
#undef MEMBER
} Nvrtc;

/* The library stays loaded, since it is slow to start. */
static void *find_library(void) {
    static const char *const names[] = {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so",
                                        "/usr/local/cuda/lib64/libnvrtc.so"};
    const char *chosen = getenv("NNCC_NVRTC");
    if (chosen && *chosen) return dlopen(chosen, RTLD_LAZY | RTLD_LOCAL);
    void *library = NULL;
    for (size_t i = 0; i < sizeof names / sizeof *names && !library; i++)
        library = dlopen(names[i], RTLD_LAZY | RTLD_LOCAL);
    return library;
}

static bool open_nvrtc(Nvrtc *nvrtc) {
    void *library = find_library();
    if (!library) return false;
    bool found = true;
#define BIND(name, parameters) found = found && (nvrtc->name = dlsym(library, #name));
    NVRTC_CALLS(BIND)
#undef BIND
    return found;
}

static int compile_for(const Nvrtc *nvrtc, void *program, const char *kind, int architecture) {
    char option[64];
    snprintf(option, sizeof option, "--gpu-architecture=%s_%d", kind, architecture);
    return nvrtc->nvrtcCompileProgram(program, 1, (const char *[]){option});
}

static nncc_status explain(const Nvrtc *nvrtc, void *program, int error) {
    size_t size = 0;
    char *log = nvrtc->nvrtcGetProgramLogSize(program, &size) ? NULL : calloc(size + 1, 1);
    if (log) nvrtc->nvrtcGetProgramLog(program, log);
    set_error(NNCC_ERROR_COMPILE, "NVRTC failed with error %d\n%s", error, log ? log : "");
    free(log);
    return NNCC_ERROR_COMPILE;
}

static nncc_status take_image(const Nvrtc *nvrtc, void *program, Image **taken) {
    size_t cubin_size = 0, ptx_size = 0;
    int error = nvrtc->nvrtcGetCUBINSize(program, &cubin_size);
    if (!error) error = nvrtc->nvrtcGetPTXSize(program, &ptx_size);
    Image *image = malloc(sizeof *image + cubin_size + ptx_size);
    if (!image) return set_memory_error();
    *image = (Image){cubin_size, ptx_size};
    if (!error && cubin_size) error = nvrtc->nvrtcGetCUBIN(program, image->bytes);
    if (!error) error = nvrtc->nvrtcGetPTX(program, image->bytes + cubin_size);
    if (error) {
        free(image);
        return explain(nvrtc, program, error);
    }
    *taken = image;
    return NNCC_OK;
}

nncc_status nvrtc_compile(const char *source, int architecture, int oldest, Image **image) {
    *image = NULL;
    Nvrtc nvrtc;
    if (!open_nvrtc(&nvrtc))
        return set_error(NNCC_ERROR_SYSTEM,
                         "cannot compile the device code without NVRTC; install libnvrtc from the "
                         "CUDA toolkit, or set NNCC_NVRTC to its path\n%s",
                         dlerror());
    void *program = NULL;
    int error = nvrtc.nvrtcCreateProgram(&program, source, "kernels.cu", 0, NULL, NULL);
    if (error) return set_error(NNCC_ERROR_SYSTEM, "NVRTC failed to start, with error %d", error);
    error = compile_for(&nvrtc, program, "sm", architecture);
    if (error == NNCC_NVRTC_ERROR_INVALID_OPTION)
        error = compile_for(&nvrtc, program, "compute", oldest);
    const nncc_status status =
        error ? explain(&nvrtc, program, error) : take_image(&nvrtc, program, image);
    nvrtc.nvrtcDestroyProgram(&program);
    return status;
}
