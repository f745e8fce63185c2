/* Makes an nncc whose `run` and `verify` take this machine for one that runs TARGET. The linker
 * puts these functions in the place of nncc's own: kernels are built by COMPILER, or by EMULATED_CC
 * if that is set, and called by a server, which the shell command EMULATOR runs. All else, the
 * harness's checks too, is nncc's. If EMULATED_DOTS is set, the processor also has the target's dot
 * products of bytes, and the emulator gets the options DOTS too. emulated.mk defines those macros.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "nncc/runtime.h"
#include "protocol.h"
#include "system/processor.h"
#include "toolchain/system.h"
#include "trial/harness.h"

int __real_main(int argc, char **argv), __wrap_main(int argc, char **argv);
__typeof__(processor_target) __wrap_processor_target;
__typeof__(processor_has_dot_products) __wrap_processor_has_dot_products;
__typeof__(nncc_module_open) __wrap_nncc_module_open;
__typeof__(nncc_module_kernel) __wrap_nncc_module_kernel;
__typeof__(nncc_module_close) __wrap_nncc_module_close;
__typeof__(this_system) __wrap_this_system;
__typeof__(run_trial) __real_run_trial, __wrap_run_trial;

static bool has_dots(void) { return getenv("EMULATED_DOTS"); }

typedef struct Proxy {
    nncc_kernel kernel;
    Request request;
    struct Proxy *next;
} Proxy;

/* Those two commands open one module, and try one kernel at a time. */
static struct {
    char path[4096];
    pid_t process;
    FILE *requests, *answers;
    Proxy *proxies;
    const Proxy *on_trial;
    const Kernel *instance;
} server;

static void insist(bool condition) {
    if (condition) return;
    fputs("error: the emulator could not start, or the kernel crashed in it\n", stderr);
    exit(FAILURE_SYSTEM);
}

static Footprint footprint_of(const void *data, size_t size) {
    return (Footprint){(uintptr_t)data % PAGE, data ? size : 0};
}

static void send_buffer(const void *data, size_t size) {
    const Footprint footprint = footprint_of(data, size);
    insist(send_bytes(server.requests, &footprint, sizeof footprint));
    if (footprint.size)
        insist(send_bytes(server.requests, (char *)data - footprint.offset, paged_size(footprint)));
}

/* A page that is unchanged is not written, so the harness's read-only ones fault only by right. */
static void receive_buffer(const void *data, size_t size) {
    const Footprint footprint = footprint_of(data, size);
    for (size_t done = 0; done < paged_size(footprint); done += PAGE) {
        char page[PAGE], *place = (char *)data - footprint.offset + done;
        insist(receive_bytes(server.answers, page, PAGE));
        if (memcmp(place, page, PAGE) != 0) memcpy(place, page, PAGE);
    }
}

static void for_each_buffer(void (*visit)(const void *data, size_t size), bool packs,
                            const nncc_context *context, const void *packed,
                            void *const *arguments) {
    const nncc_kernel *kernel = &server.on_trial->kernel;
    visit(context->workspace, context->workspace_size);
    visit(packed, kernel->packed_size);
    for (int i = 0; i < server.instance->arguments.count; i++) {
        const nncc_argument argument = describe_argument(server.instance->arguments.items[i]);
        visit((argument.role == NNCC_WEIGHT) == packs ? arguments[i] : NULL, argument.size);
    }
}

static nncc_status enter(bool packs, const nncc_context *context, const void *packed,
                         void *const *arguments) {
    insist(server.on_trial);
    Request request = server.on_trial->request;
    request.action = packs ? PACK : CALL;
    request.threads = context->threads;
    insist(send_bytes(server.requests, &request, sizeof request));
    for_each_buffer(send_buffer, packs, context, packed, arguments);

    Result result;
    insist(receive_bytes(server.answers, &result, sizeof result));
    for_each_buffer(receive_buffer, packs, context, packed, arguments);
    const Observer *observer = context->reserved[0];
    if (observer) observer->before_step(observer->data, result.last_step);
    return (nncc_status)result.status;
}

static nncc_status pack(const nncc_context *context, void *packed, size_t packed_size,
                        void *const *arguments) {
    (void)packed_size;
    return enter(true, context, packed, arguments);
}

static nncc_status call(const nncc_context *context, const void *packed, void *const *arguments) {
    return enter(false, context, packed, arguments);
}

nncc_status __wrap_nncc_module_open(const char *path, nncc_module **module) {
    int ends[2];
    insist(!socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends));
    server.process = fork();
    if (!server.process) {
        dup2(ends[1], STDIN_FILENO);
        dup2(ends[1], STDOUT_FILENO);
        execlp("sh", "sh", "-c",
               has_dots() ? "exec " EMULATOR " " DOTS " \"$@\"" : "exec " EMULATOR " \"$@\"", "sh",
               server.path, path, (char *)NULL);
        _exit(1);
    }
    close(ends[1]);
    server.requests = fdopen(dup(ends[0]), "w");
    server.answers = fdopen(ends[0], "r");
    insist(server.requests && server.answers && fgetc(server.answers) == 0);
    *module = NULL;
    return NNCC_OK;
}

const nncc_kernel *__wrap_nncc_module_kernel(const nncc_module *module, const char *name) {
    (void)module;
    Request request = {.action = DESCRIBE};
    snprintf(request.kernel, sizeof request.kernel, "%s_kernel", name);
    Description remote;
    Proxy *proxy = malloc(sizeof *proxy);
    insist(proxy && send_bytes(server.requests, &request, sizeof request) &&
           receive_bytes(server.answers, &remote, sizeof remote));
    *proxy = (Proxy){{sizeof(nncc_kernel), name, TARGET, .workspace_size = remote.workspace_size,
                      remote.workspace_per_thread, remote.packed_size, .pack = pack, call},
                     request,
                     server.proxies};
    server.proxies = proxy;
    return &proxy->kernel;
}

void __wrap_nncc_module_close(nncc_module *module) {
    (void)module;
    fclose(server.requests);
    fclose(server.answers);
    waitpid(server.process, NULL, 0);
}

Tensors __wrap_run_trial(Context *context, Trial trial) {
    server.on_trial = (const Proxy *)trial.kernel;
    server.instance = trial.instance;
    return __real_run_trial(context, trial);
}

const System *__wrap_this_system(void) {
    return system_with(strcmp(TARGET, "wasm") ? "" : "#define __wasm__ 1\n");
}

const char *__wrap_processor_target(void) { return TARGET; }

bool __wrap_processor_has_dot_products(const char *target) {
    return has_dots() && !strncmp(target, TARGET, strlen(TARGET));
}

int __wrap_main(int argc, char **argv) {
    snprintf(server.path, sizeof server.path, "%s-server", argv[0]);
    const char *compiler = getenv("EMULATED_CC");
    setenv("CC", compiler ? compiler : COMPILER, true);
    return __real_main(argc, argv);
}
