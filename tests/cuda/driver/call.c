/* Usage: call LIBRARY STEP...
 * Opens the library on the first GPU, and calls its kernel `twice` once for each step: `N` in a
 * session on GPU N, `wild` in a session with a wild pointer, and `direct` with no session and a
 * stream that is gone. Prints a line for each: the status, and the result or the failure. */
#include <cuda.h>
#include <nncc/runtime.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MUST(call)                                                                                 \
    ((call) ? (fprintf(stderr, "%s\n%s\n", #call, nncc_last_error()), exit(1)) : (void)0)

static void use_gpu(int ordinal) {
    CUcontext context = NULL;
    MUST(cuInit(0) || cuDevicePrimaryCtxRetain(&context, ordinal) || cuCtxSetCurrent(context));
}

static void call_directly(const nncc_kernel *kernel, void **arguments) {
    CUstream stream = NULL;
    MUST(cuStreamCreate(&stream, 0) || cuStreamDestroy(stream));
    nncc_context context = {.stream = stream};
    const nncc_status untold = kernel->call(&context, NULL, arguments);
    nncc_failure failure = {0};
    nncc_keep_failures(&context, &failure);
    MUST(kernel->call(&context, NULL, arguments) != untold);
    printf("%d %d %s\n", untold, failure.code, failure.message);
}

static void take_step(const nncc_kernel *kernel, const char *step) {
    use_gpu(atoi(step));
    float values[8] = {1, 2, 3, 4};
    CUdeviceptr memory = 0;
    MUST(cuMemAlloc(&memory, sizeof values) || cuMemcpyHtoD(memory, values, sizeof values));
    void *arguments[] = {(float *)memory, (float *)memory + (strcmp(step, "wild") ? 4 : 64)};
    if (!strcmp(step, "direct")) {
        call_directly(kernel, arguments);
        return;
    }
    nncc_session *session = NULL;
    MUST(nncc_session_open(kernel, 0, &session));
    const nncc_status status = nncc_session_call(session, arguments);
    if (status) {
        printf("%d %s\n", status, nncc_last_error());
    } else {
        MUST(cuMemcpyDtoH(values, memory, sizeof values));
        printf("0 %g\n", values[7]);
    }
    nncc_session_close(session);
}

int main(int count, char **words) {
    nncc_module *module = NULL;
    use_gpu(0);
    MUST(nncc_module_open(words[1], &module));
    for (int i = 2; i < count; i++) take_step(nncc_module_kernel(module, "twice"), words[i]);
    nncc_module_close(module);
    return 0;
}
