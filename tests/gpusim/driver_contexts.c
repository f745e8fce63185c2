/* The driver API: starting up, the device, contexts and errors. */
#include "driver.h"

#include <stdio.h>

struct CUctx_st {
    int references;
    CUdevice ordinal;
    unsigned long long id; /* new each time that it comes to life */
};

enum { MOST_CONTEXTS = 64, DEEPEST_STACK = 64 };

/* The first MOST_DEVICES are the devices' primary ones. */
static struct CUctx_st contexts[MOST_CONTEXTS];
static _Thread_local CUcontext stack[DEEPEST_STACK];
static _Thread_local int depth;
static unsigned long long last_id;

void require_driver(const char *call) {
    if (!devices.count) fault(CUDA_ERROR_NOT_INITIALIZED, "%s before cuInit", call);
}

CUcontext require_context(const char *call) {
    require_driver(call);
    if (!depth || !stack[depth - 1]->references)
        fault(CUDA_ERROR_INVALID_CONTEXT, "%s with no current context", call);
    if (launch_failure) answer(launch_failure);
    device = devices.items[stack[depth - 1]->ordinal];
    return stack[depth - 1];
}

static void require_device(CUdevice ordinal) {
    if (ordinal < 0 || ordinal >= devices.count) answer(CUDA_ERROR_INVALID_DEVICE);
    device = devices.items[ordinal];
}

CUresult cuInit(unsigned flags) {
    BEGIN_CALL();
    REQUIRE(flags == 0);
    if (!devices.count) choose_devices();
    return end_call();
}

CUresult cuDriverGetVersion(int *version) {
    *version = driver_version();
    return CUDA_SUCCESS;
}

/* NVRTC asks for one, and manages without. */
CUresult cuGetExportTable(const void **table, const CUuuid *id) {
    (void)id;
    *table = NULL;
    return CUDA_ERROR_NOT_SUPPORTED;
}

/* The device */

CUresult cuDeviceGetCount(int *count) {
    BEGIN_WITH_DRIVER();
    *count = devices.count;
    return end_call();
}

CUresult cuDeviceGet(CUdevice *handle, int ordinal) {
    BEGIN_WITH_DRIVER();
    require_device(ordinal);
    *handle = ordinal;
    return end_call();
}

CUresult cuDeviceGetName(char *name, int length, CUdevice handle) {
    BEGIN_WITH_DRIVER();
    require_device(handle);
    REQUIRE(length > 0);
    snprintf(name, length, "gpusim sm_%d (a simulator)", device->capability);
    return end_call();
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice handle) {
    BEGIN_WITH_DRIVER();
    require_device(handle);
    *value = device_attribute(attribute);
    return end_call();
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice handle) {
    BEGIN_WITH_DRIVER();
    require_device(handle);
    *bytes = DEVICE_MEMORY;
    return end_call();
}

/* Contexts */

static void require_live(CUcontext context) {
    for (int i = 0; i < MOST_CONTEXTS; i++)
        if (context == &contexts[i] && context->references) return;
    fault(CUDA_ERROR_INVALID_CONTEXT, "no such context");
}

static void push(CUcontext context) {
    require_live(context);
    if (depth == DEEPEST_STACK) fault(CUDA_ERROR_INVALID_VALUE, "too many contexts are pushed");
    stack[depth++] = context;
}

static void release(CUcontext context) {
    require_live(context);
    if (context->references == 1 && !launch_failure) run_all_streams();
    if (--context->references) return;
    clear_streams();
    release_modules(context);
    release_memory(context);
    launch_failure = CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice handle) {
    BEGIN_WITH_DRIVER();
    require_device(handle);
    *context = &contexts[handle];
    if (!(*context)->references++) **context = (struct CUctx_st){1, handle, ++last_id};
    return end_call();
}

CUresult cuDevicePrimaryCtxRelease(CUdevice handle) {
    BEGIN_WITH_DRIVER();
    require_device(handle);
    release(&contexts[handle]);
    return end_call();
}

CUresult cuDevicePrimaryCtxGetState(CUdevice handle, unsigned *flags, int *active) {
    BEGIN_WITH_DRIVER();
    require_device(handle);
    *flags = 0;
    *active = contexts[handle].references > 0;
    return end_call();
}

static CUcontext create_context(CUdevice handle) {
    for (int i = MOST_DEVICES; i < MOST_CONTEXTS; i++) {
        if (contexts[i].references) continue;
        contexts[i] = (struct CUctx_st){1, handle, ++last_id};
        push(&contexts[i]);
        return &contexts[i];
    }
    fault(CUDA_ERROR_OUT_OF_MEMORY, "too many contexts");
}

CUresult cuCtxCreate_v4(CUcontext *context, CUctxCreateParams *parameters, unsigned flags,
                        CUdevice handle) {
    (void)parameters, (void)flags;
    BEGIN_WITH_DRIVER();
    require_device(handle);
    *context = create_context(handle);
    return end_call();
}

/* cuda.h no longer declares this one, but drivers have it. */
CUresult cuCtxCreate_v2(CUcontext *context, unsigned flags, CUdevice handle) {
    return cuCtxCreate_v4(context, NULL, flags, handle);
}

CUresult cuCtxDestroy(CUcontext context) {
    BEGIN_WITH_DRIVER();
    require_live(context);
    REQUIRE(context >= contexts + MOST_DEVICES);
    release(context);
    if (depth && stack[depth - 1] == context) depth--;
    return end_call();
}

CUresult cuCtxGetCurrent(CUcontext *context) {
    BEGIN_WITH_DRIVER();
    *context = depth ? stack[depth - 1] : NULL;
    return end_call();
}

CUresult cuCtxSetCurrent(CUcontext context) {
    BEGIN_WITH_DRIVER();
    if (context) require_live(context);
    if (depth) depth--;
    if (context) push(context);
    return end_call();
}

CUresult cuCtxPushCurrent(CUcontext context) {
    BEGIN_WITH_DRIVER();
    push(context);
    return end_call();
}

CUresult cuCtxPopCurrent(CUcontext *context) {
    BEGIN_WITH_DRIVER();
    if (!depth) fault(CUDA_ERROR_INVALID_CONTEXT, "%s with no current context", __func__);
    depth--;
    if (context) *context = stack[depth];
    return end_call();
}

CUresult cuCtxGetDevice(CUdevice *handle) {
    BEGIN_WITH_CONTEXT();
    *handle = require_context(__func__)->ordinal;
    return end_call();
}

CUresult cuCtxGetId(CUcontext context, unsigned long long *id) {
    BEGIN_WITH_DRIVER();
    if (context) require_live(context);
    *id = (context ? context : require_context(__func__))->id;
    return end_call();
}

CUresult cuCtxSynchronize(void) {
    BEGIN_WITH_CONTEXT();
    forbid_in_capture(NULL, __func__);
    run_all_streams();
    return end_call();
}

/* Errors */

#define ERROR(name, text)                                                                          \
    { CUDA_##name, "CUDA_" #name, text }
static const struct {
    CUresult status;
    const char *name, *text;
} errors[] = {
    ERROR(SUCCESS, "no error"),
    ERROR(ERROR_INVALID_VALUE, "invalid argument"),
    ERROR(ERROR_OUT_OF_MEMORY, "out of memory"),
    ERROR(ERROR_NOT_INITIALIZED, "initialization error"),
    ERROR(ERROR_NO_DEVICE, "no CUDA-capable device is detected"),
    ERROR(ERROR_INVALID_DEVICE, "invalid device ordinal"),
    ERROR(ERROR_INVALID_IMAGE, "device kernel image is invalid"),
    ERROR(ERROR_INVALID_CONTEXT, "invalid device context"),
    ERROR(ERROR_NO_BINARY_FOR_GPU, "no kernel image is available for execution on the device"),
    ERROR(ERROR_INVALID_PTX, "a PTX JIT compilation failed"),
    ERROR(ERROR_UNSUPPORTED_PTX_VERSION, "the PTX is from too new a toolkit"),
    ERROR(ERROR_OPERATING_SYSTEM, "OS call failed"),
    ERROR(ERROR_INVALID_HANDLE, "invalid resource handle"),
    ERROR(ERROR_ILLEGAL_STATE, "the operation cannot be performed in the present state"),
    ERROR(ERROR_NOT_FOUND, "named symbol not found"),
    ERROR(ERROR_NOT_READY, "device not ready"),
    ERROR(ERROR_ILLEGAL_ADDRESS, "an illegal memory access was encountered"),
    ERROR(ERROR_ILLEGAL_INSTRUCTION, "an illegal instruction was encountered"),
    ERROR(ERROR_MISALIGNED_ADDRESS, "misaligned address"),
    ERROR(ERROR_LAUNCH_FAILED, "unspecified launch failure"),
    ERROR(ERROR_NOT_SUPPORTED, "operation not supported"),
    ERROR(ERROR_STREAM_CAPTURE_UNSUPPORTED, "operation not permitted when stream is capturing"),
    ERROR(ERROR_STREAM_CAPTURE_INVALIDATED, "operation failed due to an error during capture"),
};

static CUresult describe(CUresult status, bool by_name, const char **description) {
    *description = NULL;
    for (int i = 0; i < COUNT(errors); i++)
        if (errors[i].status == status) *description = by_name ? errors[i].name : errors[i].text;
    return *description ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorName(CUresult status, const char **name) { return describe(status, true, name); }

CUresult cuGetErrorString(CUresult status, const char **text) {
    return describe(status, false, text);
}
