/* The nncc runtime: loads compiled kernels and looks after their memory and threads.
 *
 * Link with -lnncc; libnncc.a also needs -ljansson -ldl -fopenmp. Nothing here prints or exits:
 * a failure is a status, and `nncc_last_error` gives its cause. */
#ifndef NNCC_RUNTIME_H
#define NNCC_RUNTIME_H

#include "abi.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A library from `nncc build --emit shared`. Threads may share one. */
typedef struct nncc_module nncc_module;

/* `path` names a file; no library path is searched. `*module` is null on failure. */
nncc_status nncc_module_open(const char *path, nncc_module **module);
/* Null if there is no such kernel. It lives until its module is closed. */
const nncc_kernel *nncc_module_kernel(const nncc_module *module, const char *name);
/* `module` may be null. */
void nncc_module_close(nncc_module *module);

/* Owns a kernel's workspace, packed weights and OpenMP threads. For one caller at a time.
 * `arguments` are as for `nncc_kernel`: a pointer for each declaration, in order. */
typedef struct nncc_session nncc_session;

/* The kernel must outlive the session. 0 threads means 1. `*session` is null on failure. */
nncc_status nncc_session_open(const nncc_kernel *kernel, int threads, nncc_session **session);
/* A kernel with weights needs one of these two before a call. Either replaces the last weights. */
nncc_status nncc_session_pack(nncc_session *session, void *const *arguments);
/* Takes each weight by name from a safetensors file, in its logical shape and row-major order. */
nncc_status nncc_session_pack_file(nncc_session *session, const char *path);
nncc_status nncc_session_call(nncc_session *session, void *const *arguments);
/* `session` may be null. */
void nncc_session_close(nncc_session *session);

/* The cause of this thread's last failure, valid until its next; "" if it has had none. */
const char *nncc_last_error(void);

#ifdef __cplusplus
}
#endif

#endif
