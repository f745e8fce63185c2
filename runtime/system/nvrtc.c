#define _GNU_SOURCE /* dlinfo */

#include "system/nvrtc.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "system/path.h"

typedef struct {
    void *library;
#define MEMBER(name, parameters) int(*name) parameters;
    NVRTC_CALLS(MEMBER)
#undef MEMBER
} Nvrtc;

enum { OLDEST_RELEASE = 12 };

/* The newest that is no newer than `release`. It stays loaded, since it is slow to start. */
static void *find_library(int release) {
    static const char *const folders[] = {"", "/usr/local/cuda/lib64/"};
    const char *chosen = getenv("NNCC_NVRTC");
    if (chosen && *chosen) return dlopen(chosen, RTLD_LAZY | RTLD_LOCAL);
    void *library = NULL;
    for (; release >= OLDEST_RELEASE; release--)
        for (size_t i = 0; i < sizeof folders / sizeof *folders && !library; i++)
            library = dlopen(path_printf("%slibnvrtc.so.%d", folders[i], release).text,
                             RTLD_LAZY | RTLD_LOCAL);
    return library;
}

static bool open_nvrtc(Nvrtc *nvrtc, int release) {
    nvrtc->library = find_library(release);
    bool found = nvrtc->library;
#define BIND(name, parameters) found = found && (nvrtc->name = dlsym(nvrtc->library, #name));
    NVRTC_CALLS(BIND)
#undef BIND
    return found;
}

/* NVRTC asks the loader for these by name alone, and so would miss them in a folder that the loader
 * does not search, unless they are loaded already. A failure here shows when NVRTC tries. */
static void load_builtins(const Nvrtc *nvrtc, int major, int minor) {
    char folder[PATH_MAX];
    if (dlinfo(nvrtc->library, RTLD_DI_ORIGIN, folder)) return;
    dlopen(path_printf("%s/libnvrtc-builtins.so.%d.%d", folder, major, minor).text,
           RTLD_LAZY | RTLD_LOCAL);
}

static nncc_status prepare(const Nvrtc *nvrtc, int release) {
    int major = 0, minor = 0;
    nvrtc->nvrtcVersion(&major, &minor);
    if (major > release)
        return set_error(NNCC_ERROR_UNSUPPORTED,
                         "NVRTC is from CUDA %d, but the driver is for CUDA %d; upgrade the "
                         "driver, or set NNCC_NVRTC to the path of libnvrtc.so.%d",
                         major, release, release);
    load_builtins(nvrtc, major, minor);
    return NNCC_OK;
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

nncc_status nvrtc_compile(const char *source, const Device *device, int oldest, Image **image) {
    *image = NULL;
    Nvrtc nvrtc;
    if (!open_nvrtc(&nvrtc, device->release))
        return set_error(NNCC_ERROR_SYSTEM,
                         "cannot compile the device code without NVRTC; install libnvrtc.so.%d "
                         "from the CUDA toolkit, or set NNCC_NVRTC to its path\n%s",
                         device->release, dlerror());
    nncc_status status = prepare(&nvrtc, device->release);
    if (status) return status;
    void *program = NULL;
    int error = nvrtc.nvrtcCreateProgram(&program, source, "kernels.cu", 0, NULL, NULL);
    if (error) return set_error(NNCC_ERROR_SYSTEM, "NVRTC failed to start, with error %d", error);
    error = compile_for(&nvrtc, program, "sm", device->architecture);
    if (error == NNCC_NVRTC_ERROR_INVALID_OPTION)
        error = compile_for(&nvrtc, program, "compute", oldest);
    status = error ? explain(&nvrtc, program, error) : take_image(&nvrtc, program, image);
    nvrtc.nvrtcDestroyProgram(&program);
    return status;
}
