/* The nncc runtime: loads kernels, compiles them on demand, and looks after their memory and
 * threads.
 *
 * Link with -lnncc; libnncc.a also needs -ljansson -ldl -pthread. Nothing here prints or exits:
 * a failure is a status, and `nncc_last_error` gives its cause. */
#ifndef NNCC_RUNTIME_H
#define NNCC_RUNTIME_H

#include "abi.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A library from `nncc build --emit shared`. Threads may share one. */
typedef struct nncc_module nncc_module;

/* Loads the file that is at `path` now, even if an earlier build of it is open; no library path is
 * searched. `*module` is null on failure. For a library built with --nvrtc, this compiles the
 * device code for the GPU at hand, or finds it in the cache. */
nncc_status nncc_module_open(const char *path, nncc_module **module);
/* Null if there is no such kernel. It lives until its module is closed. */
const nncc_kernel *nncc_module_kernel(const nncc_module *module, const char *name);
/* These list its kernels, in the order of their names. An index past the last gives null. */
size_t nncc_module_kernel_count(const nncc_module *module);
const nncc_kernel *nncc_module_kernel_at(const nncc_module *module, size_t index);
/* `module` may be null. Close a CUDA module before destroying a context that it has run in. */
void nncc_module_close(nncc_module *module);

/* Compiles a spec's kernels for the parameters that turn up at run time, by running `nncc`, and
 * keeps them in memory and on disk. Threads may share one, and processes may share a cache. */
typedef struct nncc_jit nncc_jit;

/* As `-D name=value`, or `-D name=text` unless `text` is null. */
typedef struct nncc_param {
    const char *name;
    int64_t value;
    const char *text;
} nncc_param;

/* Null or zero is the default for every field. */
typedef struct nncc_jit_options {
    const char *nncc;         /* the program; by default `nncc`, from PATH */
    const char *cache;        /* by default $NNCC_CACHE, or `nncc` in the XDG cache folder */
    const char *const *flags; /* for `nncc build`, ending in null */
    size_t loaded_limit;      /* released kernels kept in memory; by default 64 */
    uint64_t cache_limit;     /* bytes on disk, by default 1 GiB; the least recently used go */
    int cache_only;           /* never compile: take what `nncc cache fill` made, on any machine */
    void *reserved[4];
} nncc_jit_options;

/* Copies what it needs, and fixes what relative paths mean. `*jit` is null on failure. */
nncc_status nncc_jit_open(const char *spec, const nncc_jit_options *options, nncc_jit **jit);
/* `*kernel` lives until it is released, and is null on failure. All of a JIT's kernels come from
 * the same contents of the spec and its files: after an edit, a kernel that is not in memory is
 * NNCC_ERROR_COMPILE. To pick up the edit, open another JIT. A null `name` stands for the spec's
 * only kernel, except with `cache_only`. */
nncc_status nncc_jit_acquire(nncc_jit *jit, const char *name, const nncc_param *params,
                             size_t count, const nncc_kernel **kernel);
/* Once for each time that this JIT gave the kernel, which may be null. */
void nncc_jit_release(nncc_jit *jit, const nncc_kernel *kernel);
/* Ends all its kernels, released or not. `jit` may be null, and no other thread may be using it. */
void nncc_jit_close(nncc_jit *jit);

/* Owns a kernel's workspace, packed weights and threads. For one caller at a time.
 * `arguments` are as for `nncc_kernel`: a pointer for each declaration, in order.
 *
 * For a CUDA kernel, that memory is in the context that was current at the opening, or else in the
 * primary one; so must tensors be. Work goes on the default stream, and each function waits for it.
 */
typedef struct nncc_session nncc_session;

/* The kernel must outlive the session. 0 threads means 1. `*session` is null on failure. */
nncc_status nncc_session_open(const nncc_kernel *kernel, int threads, nncc_session **session);
/* A kernel with weights needs one of these three before a call. Each replaces the last weights. */
nncc_status nncc_session_pack(nncc_session *session, void *const *arguments);
/* Takes each weight by name from a safetensors file, in its logical shape and row-major order. */
nncc_status nncc_session_pack_file(nncc_session *session, const char *path);
/* Shares the weights that `source` has now, without a copy; their kernels must have one
 * `packed_id`. Either may then be packed again or closed. Threads may draw on one source at once.
 */
nncc_status nncc_session_pack_from(nncc_session *session, const nncc_session *source);
nncc_status nncc_session_call(nncc_session *session, void *const *arguments);
/* `session` may be null. */
void nncc_session_close(nncc_session *session);

/* The cause of this thread's last failure, valid until its next; "" if it has had none. */
const char *nncc_last_error(void);

#ifdef __cplusplus
}
#endif

#endif
