/* Sessions: a kernel with the memory and the threads that it needs. */
#include <inttypes.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

#include "nncc/runtime.h"
#include "pool.h"
#include "system/device.h"
#include "system/safetensors.h"

/* Constant while it has more than one owner. */
typedef struct {
    atomic_size_t owners;
    void *bytes;
} Packed;

struct nncc_session {
    const nncc_kernel *kernel;
    nncc_context context;
    Packed *packed; /* null until it has weights */
    Device device;  /* where its memory is; with a null context for the CPU */
    nncc_failure failure;
};

/* Unlike malloc, null only on failure. */
static void *allocate_buffer(size_t size) { return malloc(size ? size : 1); }

static void *allocate(const Device *device, size_t size) {
    if (!device->context) return allocate_buffer(size);
    void *memory = NULL;
    device_allocate(device, size, &memory);
    return memory;
}

static void release(const Device *device, void *memory) {
    if (device->context)
        device_free(device, memory);
    else
        free(memory);
}

static nncc_status lack_memory(const nncc_session *session, size_t size, const char *purpose) {
    const char *name = session->kernel->name;
    if (session->device.context) /* The driver may have had another cause, and has given it. */
        return set_error(NNCC_ERROR_DEVICE, "kernel '%s' needs %zu bytes of %s: %s", name, size,
                         purpose, last_error());
    return set_error(NNCC_ERROR_SYSTEM, "out of memory: kernel '%s' needs %zu bytes of %s", name,
                     size, purpose);
}

static nncc_status check_kernel(const nncc_kernel *kernel) {
    if (kernel->size < offsetof(nncc_kernel, query) + sizeof kernel->query)
        return set_error(NNCC_ERROR_ARGUMENT, "not a kernel's descriptor: its size is %zu",
                         kernel->size);
    return NNCC_OK;
}

nncc_status nncc_session_open(const nncc_kernel *kernel, int threads, nncc_session **session) {
    if (session) *session = NULL;
    if (!kernel || !session)
        return set_error(NNCC_ERROR_ARGUMENT, "nncc_session_open: an argument is null");
    if (threads < 0)
        return set_error(NNCC_ERROR_ARGUMENT, "nncc_session_open: %d threads is negative", threads);
    Device device = {0};
    nncc_status status = check_kernel(kernel);
    if (!status && kernel->query) status = device_open(&device);
    if (status) return status;

    nncc_context context = {.threads = threads ? threads : 1};
    if (threads > 1 && !device.context) context.parallel = pool_run;
    size_t *size = &context.workspace_size;
    if (__builtin_mul_overflow(kernel->workspace_per_thread, context.threads, size) ||
        __builtin_add_overflow(*size, kernel->workspace_size, size))
        return set_memory_error();

    nncc_session *opened = malloc(sizeof *opened);
    if (!opened) return set_memory_error();
    context.workspace = allocate(&device, *size);
    *opened = (nncc_session){kernel, context, NULL, device};
    if (device.context) nncc_keep_failures(&opened->context, &opened->failure);
    if (!context.workspace) {
        status = lack_memory(opened, *size, "workspace");
        free(opened);
        return status;
    }
    if (context.parallel) pools_retain();
    *session = opened;
    return NNCC_OK;
}

static void replace_packed(nncc_session *session, Packed *packed) {
    if (session->packed && --session->packed->owners == 0) {
        release(&session->device, session->packed->bytes);
        free(session->packed);
    }
    session->packed = packed;
}

void nncc_session_close(nncc_session *session) {
    if (!session) return;
    release(&session->device, session->context.workspace);
    replace_packed(session, NULL);
    if (session->context.parallel) pools_release();
    free(session);
}

static nncc_status refuse_null(const nncc_kernel *kernel, size_t position) {
    return set_error(NNCC_ERROR_ARGUMENT, "kernel '%s': argument %zu, '%s', is null", kernel->name,
                     position, kernel->arguments[position].name);
}

enum { MOST_RANGES = 32 };

static nncc_status read_sizes(const nncc_ranged_kernel *ranged, void *const *arguments,
                              int64_t sizes[MOST_RANGES]) {
    const nncc_kernel *kernel = &ranged->kernel;
    for (size_t i = 0; i < ranged->range_count; i++) {
        const nncc_range *range = &ranged->ranges[i];
        if (!arguments || !arguments[range->argument]) return refuse_null(kernel, range->argument);
        sizes[i] = *(const int64_t *)arguments[range->argument];
        if (sizes[i] < range->low || sizes[i] > range->high)
            return set_error(NNCC_ERROR_ARGUMENT,
                             "kernel '%s': the size '%s' is %" PRId64
                             ", outside its range of %" PRId64 " to %" PRId64,
                             kernel->name, kernel->arguments[range->argument].name, sizes[i],
                             range->low, range->high);
    }
    return NNCC_OK;
}

/* A kernel refuses a null pointer or a size out of range too, but cannot say which. */
static nncc_status check_arguments(const nncc_kernel *kernel, void *const *arguments,
                                   bool weights) {
    const nncc_ranged_kernel *ranged = weights ? NULL : nncc_ranges_of(kernel);
    int64_t sizes[MOST_RANGES];
    if (ranged && ranged->range_count > MOST_RANGES) return NNCC_OK;
    const nncc_status status = ranged ? read_sizes(ranged, arguments, sizes) : NNCC_OK;
    for (size_t i = 0; i < kernel->argument_count && !status; i++) {
        if ((kernel->arguments[i].role == NNCC_WEIGHT) != weights || (arguments && arguments[i]))
            continue;
        nncc_argument argument = kernel->arguments[i];
        if (ranged) ranged->describe(sizes, i, &argument);
        if (argument.size) return refuse_null(kernel, i);
    }
    return status;
}

/* A device's kernel runs in the session's context, whichever is current in this thread. One for the
 * CPU gets its threads. */
static nncc_status enter(nncc_session *session) {
    session->failure.message[0] = '\0';
    if (session->device.context) return device_enter(&session->device);
    if (!session->context.parallel) return NNCC_OK;
    session->context.pool = pool_borrow();
    return session->context.pool ? NNCC_OK : set_memory_error();
}

/* Follows `enter` and the kernel, whose status it takes. It waits for a device to finish. */
static nncc_status finish(const nncc_session *session, nncc_status status) {
    const nncc_kernel *kernel = session->kernel;
    if (session->context.parallel) pool_return(session->context.pool);
    if (session->device.context) {
        if (!status) status = kernel->query(&session->context, true);
        device_leave();
    }
    if (status == NNCC_OK) return status;
    const char *cause = session->failure.message;
    return set_error(status, "kernel '%s' (%s): %s", kernel->name, kernel->target,
                     *cause ? cause : nncc_status_text(status));
}

nncc_status nncc_session_pack(nncc_session *session, void *const *arguments) {
    if (!session) return set_error(NNCC_ERROR_ARGUMENT, "nncc_session_pack: the session is null");
    const nncc_kernel *kernel = session->kernel;
    nncc_status status = check_arguments(kernel, arguments, true);
    if (status || !kernel->packed_size) return status;
    if (!session->packed || session->packed->owners > 1) {
        Packed *packed = malloc(sizeof *packed);
        if (!packed) return set_memory_error();
        if (!(packed->bytes = allocate(&session->device, kernel->packed_size))) {
            free(packed);
            return lack_memory(session, kernel->packed_size, "weights");
        }
        atomic_init(&packed->owners, 1);
        replace_packed(session, packed);
    }
    status = enter(session);
    if (!status)
        status = finish(session, kernel->pack(&session->context, session->packed->bytes,
                                              kernel->packed_size, arguments));
    if (status) replace_packed(session, NULL);
    return status;
}

static nncc_status check_packed(const nncc_session *session) {
    if (session->packed || !session->kernel->packed_size) return NNCC_OK;
    return set_error(NNCC_ERROR_PACKED,
                     "kernel '%s' has no weights yet: call nncc_session_pack first",
                     session->kernel->name);
}

nncc_status nncc_session_pack_from(nncc_session *session, const nncc_session *source) {
    if (!session || !source)
        return set_error(NNCC_ERROR_ARGUMENT, "nncc_session_pack_from: an argument is null");
    if (session->kernel->packed_id != source->kernel->packed_id)
        return set_error(NNCC_ERROR_PACKED,
                         "kernel '%s' lays out its weights otherwise than the source's '%s': call "
                         "nncc_session_pack instead",
                         session->kernel->name, source->kernel->name);
    if (session->device.context != source->device.context)
        return set_error(NNCC_ERROR_PACKED,
                         "the source's weights are on another device, or in another CUDA context: "
                         "call nncc_session_pack instead");
    const nncc_status status = check_packed(source);
    if (status || session->packed == source->packed) return status;
    if (source->packed) source->packed->owners++;
    replace_packed(session, source->packed);
    return NNCC_OK;
}

static nncc_status load_weight(const Device *device, const Safetensors *file,
                               const nncc_argument *argument, void **weight) {
    void *on_host = allocate_buffer(argument->size);
    nncc_status status = on_host ? safetensors_load(file, argument, on_host) : set_memory_error();
    if (!device->context) {
        *weight = on_host;
        return status;
    }
    if (!status) status = device_allocate(device, argument->size, weight);
    if (!status) status = device_write(device, *weight, on_host, argument->size);
    free(on_host);
    return status;
}

static nncc_status load_weights(const nncc_session *session, const char *path, void **weights) {
    const nncc_kernel *kernel = session->kernel;
    Safetensors *file = NULL;
    nncc_status status = safetensors_open(path, &file);
    for (size_t i = 0; i < kernel->argument_count && !status; i++) {
        const nncc_argument *argument = &kernel->arguments[i];
        if (argument->role == NNCC_WEIGHT)
            status = load_weight(&session->device, file, argument, &weights[i]);
    }
    safetensors_close(file);
    return status;
}

nncc_status nncc_session_pack_file(nncc_session *session, const char *path) {
    if (!session || !path)
        return set_error(NNCC_ERROR_ARGUMENT, "nncc_session_pack_file: an argument is null");
    const size_t count = session->kernel->argument_count;
    void **weights = calloc(count + 1, sizeof *weights);
    if (!weights) return set_memory_error();
    nncc_status status = load_weights(session, path, weights);
    if (!status) status = nncc_session_pack(session, weights);
    for (size_t i = 0; i < count; i++) release(&session->device, weights[i]);
    free(weights);
    return status;
}

nncc_status nncc_session_call(nncc_session *session, void *const *arguments) {
    if (!session) return set_error(NNCC_ERROR_ARGUMENT, "nncc_session_call: the session is null");
    const nncc_kernel *kernel = session->kernel;
    nncc_status status = check_packed(session);
    if (!status) status = check_arguments(kernel, arguments, false);
    if (!status) status = enter(session);
    if (status) return status;
    const void *packed = session->packed ? session->packed->bytes : NULL;
    return finish(session, kernel->call(&session->context, packed, arguments));
}
