#include "system/device.h"

#include "system/driver.h"

nncc_status device_check(int error, const char *verb) {
    if (!error) return NNCC_OK;
    char text[ERROR_SIZE];
    nncc_explain(text, sizeof text, error, verb, "the GPU");
    return set_error(NNCC_ERROR_DEVICE, "%s", text);
}

static nncc_status leave_with(int error, const char *verb) {
    device_leave();
    return device_check(error, verb);
}

nncc_status device_open(Device *device) {
    *device = (Device){0};
    int error = nncc_enter_context(&device->context);
    if (error) return device_check(error, "open");
    int handle = 0, major = 0, minor = 0;
    error = nncc_driver.cuDriverGetVersion(&device->version);
    if (!error) error = nncc_driver.cuCtxGetDevice(&handle);
    if (!error) error = nncc_driver.cuDeviceGetName(device->name, sizeof device->name, handle);
    if (!error)
        error = nncc_driver.cuDeviceGetAttribute(
            &major, NNCC_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, handle);
    if (!error)
        error = nncc_driver.cuDeviceGetAttribute(
            &minor, NNCC_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, handle);
    device->ordinal = handle;
    device->architecture = 10 * major + minor;
    return leave_with(error, "identify");
}

nncc_status device_enter(const Device *device) {
    void *context = device->context;
    return device_check(nncc_enter_context(&context), "use");
}

void device_leave(void) { nncc_leave_context(); }

nncc_status device_allocate(const Device *device, size_t size, void **memory) {
    *memory = NULL;
    const nncc_status status = device_enter(device);
    if (status) return status;
    nncc_address address = 0;
    const int error = nncc_driver.cuMemAlloc_v2(&address, size ? size : 1);
    if (!error) memcpy(memory, &address, sizeof *memory);
    return leave_with(error, "allocate memory on");
}

void device_free(const Device *device, void *memory) {
    if (!memory || device_enter(device)) return;
    nncc_driver.cuMemFree_v2((uintptr_t)memory);
    device_leave();
}

static nncc_status wait_and_leave(int error, const char *verb) {
    return leave_with(error ? error : nncc_driver.cuStreamSynchronize(NULL), verb);
}

nncc_status device_write(const Device *device, void *to, const void *from, size_t size) {
    const nncc_status status = size ? device_enter(device) : NNCC_OK;
    if (status || !size) return status;
    return wait_and_leave(nncc_driver.cuMemcpyHtoDAsync_v2((uintptr_t)to, from, size, NULL),
                          "copy to");
}

nncc_status device_read(const Device *device, void *to, const void *from, size_t size) {
    const nncc_status status = size ? device_enter(device) : NNCC_OK;
    if (status || !size) return status;
    return wait_and_leave(nncc_driver.cuMemcpyDtoHAsync_v2(to, (uintptr_t)from, size, NULL),
                          "copy from");
}

nncc_status device_wait(const Device *device) {
    const nncc_status status = device_enter(device);
    return status ? status : wait_and_leave(0, "finish the work on");
}
