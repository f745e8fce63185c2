/* The types that every generated header shares. They never change; additions get a new guard. */
#ifndef NNCC_ABI_1
#define NNCC_ABI_1

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t nncc_status;
enum {
    NNCC_OK,
    NNCC_ERROR_ARGUMENT,
    NNCC_ERROR_WORKSPACE,
    NNCC_ERROR_PACKED,
    NNCC_ERROR_UNSUPPORTED,
    NNCC_ERROR_INDEX,
    NNCC_ERROR_NOT_FINITE,
    NNCC_ERROR_DEVICE,
    NNCC_ERROR_COMPILE,
    NNCC_ERROR_SYSTEM,
    NNCC_PENDING
};

enum { NNCC_INPUT, NNCC_WEIGHT, NNCC_INOUT, NNCC_SCALAR, NNCC_OUTPUT };
enum { NNCC_F64, NNCC_F32, NNCC_F16, NNCC_BF16, NNCC_I64, NNCC_I32, NNCC_I8, NNCC_U8, NNCC_BOOL };

/* Zero is the default for every field. */
typedef struct nncc_context {
    void *workspace; /* needs no alignment */
    size_t workspace_size;
    int threads; /* 0 means 1 */
    /* Runs task(arg, i) for each i < count, in any order, and returns when all are done. */
    void (*parallel)(void *pool, void (*task)(void *arg, size_t index), void *arg, size_t count);
    void *pool;
    void *stream; /* a CUstream */
    void *reserved[4];
} nncc_context;

typedef struct nncc_argument {
    const char *name;
    int32_t role, dtype, rank;
    int64_t shape[8], strides[8]; /* strides count elements */
    size_t size;                  /* in bytes, gaps included */
} nncc_argument;

/* A call needs workspace_size + threads * workspace_per_thread bytes of workspace. `arguments` has
 * a pointer for each declaration, in order, to the value for a scalar; `pack` reads only the
 * weights' entries and `call` only the others. */
typedef struct nncc_kernel {
    size_t size; /* of this struct, so that it can grow */
    const char *name, *target;
    const nncc_argument *arguments;
    size_t argument_count, workspace_size, workspace_per_thread, packed_size;
    uint64_t packed_id; /* kernels with one id take each other's `packed` */
    nncc_status (*pack)(const nncc_context *context, void *packed, size_t packed_size,
                        void *const *arguments);
    nncc_status (*call)(const nncc_context *context, const void *packed, void *const *arguments);
    nncc_status (*query)(const nncc_context *context, int wait); /* null on the CPU */
} nncc_kernel;

static inline const char *nncc_status_text(nncc_status status) {
    switch (status) {
    case NNCC_OK: return "success";
    case NNCC_ERROR_ARGUMENT: return "an argument is null or not valid";
    case NNCC_ERROR_WORKSPACE: return "the workspace is missing or too small";
    case NNCC_ERROR_PACKED: return "the packed weights are too short or not this kernel's";
    case NNCC_ERROR_UNSUPPORTED: return "this processor lacks the kernel's instructions";
    case NNCC_ERROR_INDEX: return "an index or label is out of range";
    case NNCC_ERROR_NOT_FINITE: return "a step made a NaN or an infinity";
    case NNCC_ERROR_DEVICE: return "the device or its driver failed";
    case NNCC_ERROR_COMPILE: return "the kernel could not be compiled";
    case NNCC_ERROR_SYSTEM: return "the system refused a request";
    case NNCC_PENDING: return "the call is still running";
    default: return "unknown status";
    }
}

#ifdef _OPENMP
/* A ready value for nncc_context.parallel. */
static inline void nncc_openmp(void *pool, void (*task)(void *arg, size_t index), void *arg,
                               size_t count) {
    const int tasks = (int)count;
    (void)pool;
#pragma omp parallel for num_threads(tasks > 0 ? tasks : 1) schedule(static)
    for (int index = 0; index < tasks; index++) task(arg, (size_t)index);
}
#endif

#ifdef __cplusplus
}
#endif

#endif

#ifndef NNCC_ABI_2
#define NNCC_ABI_2

#ifdef __cplusplus
extern "C" {
#endif

/* A size that each call gives. Both limits are allowed. */
typedef struct nncc_range {
    size_t argument; /* the position of the i64 scalar that has its name and its value */
    int64_t low, high;
} nncc_range;

/* A kernel with such sizes. Its `arguments` give each tensor at its largest. */
typedef struct nncc_ranged_kernel {
    nncc_kernel kernel; /* whose `size` is that of this struct */
    const nncc_range *ranges;
    size_t range_count;
    /* Gives the argument at `position` as it is for `sizes`, which has a value for each range.
     * Returns NNCC_ERROR_ARGUMENT if one is outside its range, or there is no such position. */
    nncc_status (*describe)(const int64_t *sizes, size_t position, nncc_argument *argument);
} nncc_ranged_kernel;

/* Null if all of the kernel's sizes are fixed. */
static inline const nncc_ranged_kernel *nncc_ranges_of(const nncc_kernel *kernel) {
    const void *whole = kernel;
    return kernel->size >= sizeof(nncc_ranged_kernel) ? (const nncc_ranged_kernel *)whole : NULL;
}

#ifdef __cplusplus
}
#endif

#endif

#ifndef NNCC_ABI_3
#define NNCC_ABI_3

/* What a status cannot say: why a GPU, its driver or its compiler failed. */
typedef struct nncc_failure {
    int code;           /* the driver's CUresult; 0 if it gave none */
    char message[2044]; /* with the driver's name for the code, and any compiler's log */
} nncc_failure;

/* From now on, a CUDA kernel that is given `context` fills `*failure` whenever it returns
 * NNCC_ERROR_DEVICE, _UNSUPPORTED, _COMPILE or _SYSTEM. Null ends that. */
static inline void nncc_keep_failures(nncc_context *context, nncc_failure *failure) {
    context->reserved[1] = failure;
}

#endif
