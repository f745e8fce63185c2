/* The driver API: allocations, copies and fills. */
#include "driver.h"

#include <stdlib.h>

/* On the device, or pinned on the host. */
typedef struct Allocation {
    CUcontext context;
    uint64_t address;
    size_t size;
    void *host;
} Allocation;

static LIST(Allocation) allocations;

static void release(Allocation *allocation) {
    if (allocation->host)
        free(allocation->host);
    else
        free_global(allocation->address);
    *allocation = allocations.items[--allocations.count];
}

void release_memory(CUcontext context) {
    for (int i = allocations.count - 1; i >= 0; i--)
        if (allocations.items[i].context == context) release(&allocations.items[i]);
}

static void wait_and_release(uint64_t address, const char *call) {
    if (!address) return;
    forbid_in_capture(NULL, call);
    run_all_streams();
    EACH (Allocation, allocation, allocations) {
        if (allocation->address != address) continue;
        release(allocation);
        return;
    }
    fault(CUDA_ERROR_INVALID_VALUE, "%s of what is not allocated", call);
}

static bool is_pinned(const void *host) {
    EACH (Allocation, allocation, allocations) {
        if (allocation->host && (uintptr_t)host - allocation->address < allocation->size)
            return true;
    }
    return false;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t size) {
    BEGIN_WITH_CONTEXT();
    REQUIRE(size > 0);
    forbid_in_capture(NULL, __func__);
    *address = allocate_global(size)->address;
    APPEND(allocations, (Allocation){require_context(__func__), *address, size, NULL});
    return end_call();
}

CUresult cuMemFree(CUdeviceptr address) {
    BEGIN_WITH_CONTEXT();
    wait_and_release(address, __func__);
    return end_call();
}

CUresult cuMemAllocHost(void **host, size_t size) {
    BEGIN_WITH_CONTEXT();
    forbid_in_capture(NULL, __func__);
    *host = allocate(size, 1);
    APPEND(allocations, (Allocation){require_context(__func__), (uintptr_t)*host, size, *host});
    return end_call();
}

CUresult cuMemFreeHost(void *host) {
    BEGIN_WITH_CONTEXT();
    wait_and_release((uintptr_t)host, __func__);
    return end_call();
}

CUresult cuMemGetInfo(size_t *available, size_t *total) {
    BEGIN_WITH_CONTEXT();
    *available = DEVICE_MEMORY - global_bytes_in_use();
    *total = DEVICE_MEMORY;
    return end_call();
}

typedef enum Timing { DEFERRED, AWAITED } Timing;

/* Pageable memory is read before the call returns, as by a real driver. A copy into it may be
 * asynchronous by the documentation, and so here it is. */
static CUresult submit(const char *call, Work work, CUstream handle, Timing timing) {
    BEGIN_CALL();
    require_context(call);
    Stream *stream = find_stream(handle);
    if (!work.size) return end_call();
    if (work.sort != DOWNLOAD) global_range(work.target, work.size);
    if (work.sort == DOWNLOAD || work.sort == COPY) global_range(work.source, work.size);
    if ((work.sort == UPLOAD || work.sort == DOWNLOAD) &&
        (!work.host || space_of((uintptr_t)work.host) == GLOBAL))
        fault(CUDA_ERROR_INVALID_VALUE, "%s needs a host pointer", call);
    Work queued = work;
    if (work.sort == UPLOAD && timing == DEFERRED && !is_pinned(work.host)) {
        queued.payload = work.host;
        queued.payload_size = work.size;
    }
    enqueue(stream, queued);
    if (timing == AWAITED) run_until(mark_stream(stream));
    return end_call();
}

static Work upload(CUdeviceptr target, const void *host, size_t size) {
    return (Work){UPLOAD, .target = target, .host = (void *)host, .size = size};
}

static Work download(void *host, CUdeviceptr from, size_t size) {
    return (Work){DOWNLOAD, .source = from, .host = host, .size = size};
}

CUresult cuMemcpyHtoD(CUdeviceptr target, const void *host, size_t size) {
    return submit(__func__, upload(target, host, size), NULL, AWAITED);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr target, const void *host, size_t size, CUstream stream) {
    return submit(__func__, upload(target, host, size), stream, DEFERRED);
}

CUresult cuMemcpyDtoH(void *host, CUdeviceptr from, size_t size) {
    return submit(__func__, download(host, from, size), NULL, AWAITED);
}

CUresult cuMemcpyDtoHAsync(void *host, CUdeviceptr from, size_t size, CUstream stream) {
    return submit(__func__, download(host, from, size), stream, DEFERRED);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr target, CUdeviceptr from, size_t size, CUstream stream) {
    Work work = {COPY, .target = target, .source = from, .size = size};
    return submit(__func__, work, stream, DEFERRED);
}

CUresult cuMemcpyDtoD(CUdeviceptr target, CUdeviceptr from, size_t size) {
    return cuMemcpyDtoDAsync(target, from, size, NULL);
}

static CUresult fill(const char *call, CUdeviceptr target, uint32_t value, int size, size_t count,
                     CUstream stream) {
    if (target % size) return CUDA_ERROR_INVALID_VALUE;
    uint32_t pattern = value * (uint32_t)(UINT32_MAX / all_ones(8 * size));
    Work work = {FILL, .target = target, .size = count * size, .pattern = pattern};
    return submit(call, work, stream, DEFERRED);
}

CUresult cuMemsetD8Async(CUdeviceptr target, unsigned char value, size_t count, CUstream stream) {
    return fill(__func__, target, value, 1, count, stream);
}

CUresult cuMemsetD16Async(CUdeviceptr target, unsigned short value, size_t count, CUstream stream) {
    return fill(__func__, target, value, 2, count, stream);
}

CUresult cuMemsetD32Async(CUdeviceptr target, unsigned value, size_t count, CUstream stream) {
    return fill(__func__, target, value, 4, count, stream);
}

CUresult cuMemsetD8(CUdeviceptr target, unsigned char value, size_t count) {
    return fill(__func__, target, value, 1, count, NULL);
}

CUresult cuMemsetD16(CUdeviceptr target, unsigned short value, size_t count) {
    return fill(__func__, target, value, 2, count, NULL);
}

CUresult cuMemsetD32(CUdeviceptr target, unsigned value, size_t count) {
    return fill(__func__, target, value, 4, count, NULL);
}
