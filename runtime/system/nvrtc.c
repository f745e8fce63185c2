#define _GNU_SOURCE /* dlinfo */

#include "system/nvrtc.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "system/path.h"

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

static bool bind_library(Nvrtc *nvrtc, int release) {
    nvrtc->library = find_library(release);
    bool found = nvrtc->library;
#define BIND(name, parameters) found = found && (nvrtc->name = dlsym(nvrtc->library, #name));
    NVRTC_CALLS(BIND)
    BIND(nvrtcGetErrorString, )
#undef BIND
    return found;
}

nncc_status nvrtc_open(Nvrtc *nvrtc, const Device *device) {
    const int release = cuda_major(device->version);
    *nvrtc = (Nvrtc){0};
    if (!bind_library(nvrtc, release))
        return set_error(NNCC_ERROR_SYSTEM,
                         "cannot compile the device code without NVRTC; install libnvrtc.so.%d "
                         "from the CUDA toolkit, or set NNCC_NVRTC to its path\n%s",
                         release, dlerror());
    int major = 0, minor = 0;
    nvrtc->nvrtcVersion(&major, &minor);
    nvrtc->version = 1000 * major + 10 * minor;
    if (major > release)
        return set_error(NNCC_ERROR_UNSUPPORTED,
                         "NVRTC is from CUDA %d, but the driver is for CUDA %d; upgrade the "
                         "driver, or set NNCC_NVRTC to the path of libnvrtc.so.%d",
                         major, release, release);
    return NNCC_OK;
}

/* NVRTC asks the loader for these by name alone, and so would miss them in a folder that the loader
 * does not search, unless they are loaded already. A failure here shows when NVRTC tries. */
static void load_builtins(const Nvrtc *nvrtc) {
    char folder[PATH_MAX];
    if (dlinfo(nvrtc->library, RTLD_DI_ORIGIN, folder)) return;
    const Path path = path_printf("%s/libnvrtc-builtins.so.%d.%d", folder,
                                  cuda_major(nvrtc->version), cuda_minor(nvrtc->version));
    dlopen(path.text, RTLD_LAZY | RTLD_LOCAL);
}

/* The newest that NVRTC knows and the device can run. */
static nncc_status choose_architecture(const Nvrtc *nvrtc, const Device *device, int *chosen) {
    int count = 0;
    nvrtc->nvrtcGetNumSupportedArchs(&count);
    int *known = calloc((size_t)count + 1, sizeof *known);
    if (!known) return set_memory_error();
    nvrtc->nvrtcGetSupportedArchs(known);
    *chosen = 0;
    for (int i = 0; i < count; i++)
        if (known[i] <= device->architecture && known[i] > *chosen) *chosen = known[i];
    free(known);
    /* A driver takes machine code from any minor release, but PTX from none after its own. */
    if (*chosen == device->architecture || (*chosen && nvrtc->version <= device->version))
        return NNCC_OK;
    return set_error(NNCC_ERROR_UNSUPPORTED,
                     "NVRTC %d.%d has no machine code for sm_%d, and no PTX that a driver for CUDA "
                     "%d.%d can compile for it; set NNCC_NVRTC to the path of another",
                     cuda_major(nvrtc->version), cuda_minor(nvrtc->version), device->architecture,
                     cuda_major(device->version), cuda_minor(device->version));
}

static nncc_status explain(const Nvrtc *nvrtc, void *program, int error) {
    size_t size = 0;
    char *log = nvrtc->nvrtcGetProgramLogSize(program, &size) ? NULL : calloc(size + 1, 1);
    if (log) nvrtc->nvrtcGetProgramLog(program, log);
    set_error(NNCC_ERROR_COMPILE, "NVRTC %d.%d gave %s\n%s", cuda_major(nvrtc->version),
              cuda_minor(nvrtc->version), nvrtc->nvrtcGetErrorString(error), log ? log : "");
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

nncc_status nvrtc_compile(const Nvrtc *nvrtc, const char *source, const Device *device,
                          Image **image) {
    *image = NULL;
    int architecture = 0;
    nncc_status status = choose_architecture(nvrtc, device, &architecture);
    if (status) return status;
    load_builtins(nvrtc);
    void *program = NULL;
    int error = nvrtc->nvrtcCreateProgram(&program, source, "kernels.cu", 0, NULL, NULL);
    if (error)
        return set_error(NNCC_ERROR_SYSTEM, "NVRTC failed to start, with %s",
                         nvrtc->nvrtcGetErrorString(error));
    char option[64];
    snprintf(option, sizeof option, "--gpu-architecture=%s_%d",
             architecture == device->architecture ? "sm" : "compute", architecture);
    error = nvrtc->nvrtcCompileProgram(program, 1, (const char *[]){option});
    status = error ? explain(nvrtc, program, error) : take_image(nvrtc, program, image);
    nvrtc->nvrtcDestroyProgram(&program);
    return status;
}
