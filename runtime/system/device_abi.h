/* What a generated CUDA library tells the runtime, which finds it by its section, since a library
 * exports only its kernels' names. The layout never changes; another would get another section. */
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

#endif
