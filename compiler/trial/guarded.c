#define _DEFAULT_SOURCE /* MAP_ANONYMOUS */

#include "trial/guarded.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "base/system.h"

/* Wide enough to catch an access that is a whole row or plane astray, and a multiple of any page
 * size. It costs only addresses. */
enum { GUARD_SIZE = 1 << 20 };

static size_t inner_size(const Guarded *buffer) { return (size_t)(buffer->end - buffer->start); }

static void unmap(void *resource) {
    const Guarded *buffer = resource;
    device_free(buffer->request.device, buffer->twin);
    munmap(buffer->start - GUARD_SIZE, inner_size(buffer) + 2 * (size_t)GUARD_SIZE);
}

static _Noreturn void fail_to_map(Context *context, const GuardedRequest *request) {
    fail_as(context, FAILURE_SYSTEM, NOWHERE, "cannot map %zu bytes for %s: %s", request->size,
            request->name, strerror(errno));
}

Guarded *map_guarded(Context *context, GuardedRequest request) {
    const size_t needed = request.remainder + request.size + 2 * request.padding;
    const size_t size = (size_t)round_up((int64_t)needed, sysconf(_SC_PAGESIZE));
    Guarded *buffer = NEW(context, Guarded);
    uint8_t *mapping =
        mmap(NULL, size + 2 * (size_t)GUARD_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) fail_to_map(context, &request);

    uint8_t *start = mapping + GUARD_SIZE;
    const size_t spare = request.side == AGAINST_END ? size - needed : 0;
    const size_t offset = spare - spare % request.alignment + request.remainder + request.padding;
    *buffer = (Guarded){request, start + offset, .start = start, .end = start + size,
                        .address = start + offset};
    defer(context, unmap, buffer);
    if (mprotect(start, size, PROT_READ | PROT_WRITE)) fail_to_map(context, &request);
    memset(start, request.filler, size);
    if (request.device) {
        check_status(context, NOWHERE, device_allocate(request.device, size, &buffer->twin));
        buffer->address = (uint8_t *)buffer->twin + offset;
    }
    return buffer;
}

void send_guarded(Context *context, const Guarded *buffer) {
    if (!buffer->twin) return;
    check_status(
        context, NOWHERE,
        device_write(buffer->request.device, buffer->twin, buffer->start, inner_size(buffer)));
}

static void read_twin(Context *context, const Guarded *buffer, void *to) {
    check_status(context, NOWHERE,
                 device_read(buffer->request.device, to, buffer->twin, inner_size(buffer)));
}

void fetch_guarded(Context *context, const Guarded *buffer) {
    if (buffer->twin) read_twin(context, buffer, buffer->start);
}

bool twin_differs(Context *context, const Guarded *buffer) {
    if (!buffer->twin) return false;
    void *copy = allocate(context, 1, inner_size(buffer));
    read_twin(context, buffer, copy);
    return memcmp(copy, buffer->start, inner_size(buffer)) != 0;
}

void forbid_writes(Context *context, const Guarded *buffer) {
    if (mprotect(buffer->start, inner_size(buffer), PROT_READ))
        fail_to_map(context, &buffer->request);
}

void release_guarded(Guarded *buffer) {
    device_free(buffer->request.device, buffer->twin);
    buffer->twin = NULL;
    buffer->is_released = mmap(buffer->start, inner_size(buffer), PROT_NONE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED;
}

const char *describe_stray(Context *context, const Guarded *buffer, const void *address) {
    const uintptr_t place = (uintptr_t)address, first = (uintptr_t)buffer->data;
    const uintptr_t end = first + buffer->request.size;
    const char *name = buffer->request.name;
    if (place < (uintptr_t)buffer->start - GUARD_SIZE ||
        place >= (uintptr_t)buffer->end + GUARD_SIZE)
        return NULL;
    if (place < first)
        return format(context, "byte %zu before the start of %s", (size_t)(first - place), name);
    if (place >= end)
        return format(context, "byte %zu past the end of %s", (size_t)(place - end + 1), name);
    return format(context, "%s, which %s", name,
                  buffer->is_released ? "had been freed" : "it may only read");
}

const void *find_changed_margin(const Guarded *buffer) {
    for (const uint8_t *byte = buffer->start; byte < buffer->data; byte++)
        if (*byte != buffer->request.filler) return byte;
    for (const uint8_t *byte = buffer->data + buffer->request.size; byte < buffer->end; byte++)
        if (*byte != buffer->request.filler) return byte;
    return NULL;
}
