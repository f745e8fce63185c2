/* Sessions: a kernel with the memory and the threads that it needs. */
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

#include "nncc/runtime.h"
#include "system/safetensors.h"

/* Constant while it has more than one owner. */
typedef struct {
    atomic_size_t owners;
    max_align_t bytes[];
} Packed;

struct nncc_session {
    const nncc_kernel *kernel;
    nncc_context context;
    Packed *packed; /* null until it has weights */
};

/* Unlike malloc, null only on failure. */
static void *allocate_buffer(size_t size) { return malloc(size ? size : 1); }

static nncc_status check_kernel(const nncc_kernel *kernel) {
    if (kernel->size < offsetof(nncc_kernel, query) + sizeof kernel->query)
        return set_error(NNCC_ERROR_ARGUMENT, "not a kernel's descriptor: its size is %zu",
                         kernel->size);
    if (kernel->query)
        return set_error(NNCC_ERROR_UNSUPPORTED, "kernel '%s' is for %s; sessions run on the CPU",
                         kernel->name, kernel->target);
    return NNCC_OK;
}

nncc_status nncc_session_open(const nncc_kernel *kernel, int threads, nncc_session **session) {
    if (session) *session = NULL;
    if (!kernel || !session)
        return set_error(NNCC_ERROR_ARGUMENT, "nncc_session_open: an argument is null");
    if (threads < 0)
        return set_error(NNCC_ERROR_ARGUMENT, "nncc_session_open: %d threads is negative", threads);
    const nncc_status status = check_kernel(kernel);
    if (status) return status;

    nncc_context context = {.threads = threads ? threads : 1};
    if (threads > 1) context.parallel = nncc_openmp;
    size_t *size = &context.workspace_size;
    if (__builtin_mul_overflow(kernel->workspace_per_thread, context.threads, size) ||
        __builtin_add_overflow(*size, kernel->workspace_size, size))
        return set_memory_error();

    nncc_session *opened = malloc(sizeof *opened);
    if (!opened) return set_memory_error();
    context.workspace = allocate_buffer(*size);
    *opened = (nncc_session){kernel, context, NULL};
    if (!context.workspace) {
        free(opened);
        return set_error(NNCC_ERROR_SYSTEM,
                         "out of memory: kernel '%s' needs %zu bytes of workspace", kernel->name,
                         *size);
    }
    *session = opened;
    return NNCC_OK;
}

static void replace_packed(nncc_session *session, Packed *packed) {
    if (session->packed && --session->packed->owners == 0) free(session->packed);
    session->packed = packed;
}

void nncc_session_close(nncc_session *session) {
    if (!session) return;
    free(session->context.workspace);
    replace_packed(session, NULL);
    free(session);
}

/* A kernel refuses a null pointer too, but cannot say which. */
static nncc_status check_pointers(const nncc_kernel *kernel, void *const *arguments, bool weights) {
    for (size_t i = 0; i < kernel->argument_count; i++) {
        const nncc_argument *argument = &kernel->arguments[i];
        if ((argument->role == NNCC_WEIGHT) != weights || argument->size == 0) continue;
        if (!arguments || !arguments[i])
            return set_error(NNCC_ERROR_ARGUMENT, "kernel '%s': argument %zu, '%s', is null",
                             kernel->name, i, argument->name);
    }
    return NNCC_OK;
}

static nncc_status explain(const nncc_kernel *kernel, nncc_status status) {
    if (status == NNCC_OK) return status;
    return set_error(status, "kernel '%s' (%s): %s", kernel->name, kernel->target,
                     nncc_status_text(status));
}

nncc_status nncc_session_pack(nncc_session *session, void *const *arguments) {
    if (!session) return set_error(NNCC_ERROR_ARGUMENT, "nncc_session_pack: the session is null");
    const nncc_kernel *kernel = session->kernel;
    nncc_status status = check_pointers(kernel, arguments, true);
    if (status) return status;
    if (!session->packed || session->packed->owners > 1) {
        Packed *packed = malloc(sizeof *packed + kernel->packed_size);
        if (!packed)
            return set_error(NNCC_ERROR_SYSTEM,
                             "out of memory: kernel '%s' needs %zu bytes of weights", kernel->name,
                             kernel->packed_size);
        atomic_init(&packed->owners, 1);
        replace_packed(session, packed);
    }
    status =
        kernel->pack(&session->context, session->packed->bytes, kernel->packed_size, arguments);
    if (status) replace_packed(session, NULL);
    return explain(kernel, status);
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
    const nncc_status status = check_packed(source);
    if (status || session->packed == source->packed) return status;
    if (source->packed) source->packed->owners++;
    replace_packed(session, source->packed);
    return NNCC_OK;
}

static nncc_status load_weights(const nncc_kernel *kernel, const char *path, void **weights) {
    Safetensors *file = NULL;
    nncc_status status = safetensors_open(path, &file);
    for (size_t i = 0; i < kernel->argument_count && !status; i++) {
        const nncc_argument *argument = &kernel->arguments[i];
        if (argument->role != NNCC_WEIGHT) continue;
        weights[i] = allocate_buffer(argument->size);
        status = weights[i] ? safetensors_load(file, argument, weights[i]) : set_memory_error();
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
    nncc_status status = load_weights(session->kernel, path, weights);
    if (!status) status = nncc_session_pack(session, weights);
    for (size_t i = 0; i < count; i++) free(weights[i]);
    free(weights);
    return status;
}

nncc_status nncc_session_call(nncc_session *session, void *const *arguments) {
    if (!session) return set_error(NNCC_ERROR_ARGUMENT, "nncc_session_call: the session is null");
    const nncc_kernel *kernel = session->kernel;
    nncc_status status = check_packed(session);
    if (!status) status = check_pointers(kernel, arguments, false);
    if (status) return status;
    const void *packed = session->packed ? session->packed->bytes : NULL;
    return explain(kernel, kernel->call(&session->context, packed, arguments));
}
