/* For ../support.py. It is linked with ../peak.c. */
#include <nncc/abi.h>

/* As a C program at its fastest would: with no session, and the same buffers each time. */
nncc_status call_repeatedly(const nncc_kernel *kernel, void *const *arguments, int count) {
    static char workspace[1 << 16];
    const nncc_context context = {.workspace = workspace, .workspace_size = sizeof workspace};
    nncc_status status = NNCC_OK;
    for (int i = 0; i < count && !status; i++) status = kernel->call(&context, NULL, arguments);
    return status;
}
