/* What a generated CUDA library shares with the runtime, which finds it by its sections, since a
 * library exports only its kernels' names. A layout never changes; more gets another section. */
#ifndef NNCC_DEVICE_ABI_1
#define NNCC_DEVICE_ABI_1

#define NNCC_DEVICE_CODE_SECTION "nncc_device_1"
typedef struct {
    const char *source;    /* for NVRTC; null where nvcc has compiled it */
    const void *images[2]; /* offered to the driver in turn; with `source`, the runtime sets them */
    void (*unload)(void);  /* from every context; no call may be under way */
    int architecture;      /* the oldest that can run it: 80 for sm_80 */
    int users;             /* the runtime's count of open modules */
} nncc_device_code;

/* Those images suit the GPU that was current when the module was opened. The runtime fills this in,
 * so that a library with `source` can run on GPUs of other kinds too. */
#define NNCC_DEVICE_COMPILER_SECTION "nncc_device_2"
typedef struct {
    /* Replaces `images` if the current context's GPU needs others. They then lie in `*memory`,
     * which the library frees. */
    nncc_status (*adapt)(const void *state, const void *images[2], void **memory,
                         nncc_failure *failure);
    void *state;
} nncc_device_compiler;

#endif
